#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int BINS = 65536;
constexpr int THREADS = 1024;
constexpr int CLUSTER = 8;
constexpr int SLICE = BINS / CLUSTER;  // the bins that one block keeps: 32 KiB

__global__ void count_levels(const int* levels, int* counts, int n) {
  __shared__ int slice[SLICE];
  cg::cluster_group cluster = cg::this_cluster();

  for (int bin = threadIdx.x; bin < SLICE; bin += THREADS) slice[bin] = 0;
  cluster.sync();  // every block has started, and has cleared its slice

  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) {
    unsigned level = levels[i];
    // Neighbouring levels go to different blocks, so that a crowded range is shared among all.
    int* owner = cluster.map_shared_rank(slice, level % CLUSTER);
    atomicAdd(&owner[level / CLUSTER], 1);
  }
  cluster.sync();  // every count has arrived, and no block will touch another's memory again

  for (int bin = threadIdx.x; bin < SLICE; bin += THREADS)
    if (slice[bin] > 0) atomicAdd(&counts[bin * CLUSTER + cluster.block_rank()], slice[bin]);
}

void solve(const int* levels, int* counts, int n) {
  cudaMemset(counts, 0, BINS * sizeof(int));

  cudaLaunchAttribute shape = {};
  shape.id = cudaLaunchAttributeClusterDimension;
  shape.val.clusterDim = {CLUSTER, 1, 1};
  cudaLaunchConfig_t config = {};
  config.gridDim = CLUSTER;
  config.blockDim = THREADS;
  config.attrs = &shape;
  config.numAttrs = 1;

  // Each cluster has a whole histogram to merge, so launch no more than fit on the card at once.
  int clusters = 1;
  cudaOccupancyMaxActiveClusters(&clusters, count_levels, &config);
  config.gridDim = clusters * CLUSTER;
  cudaLaunchKernelEx(&config, count_levels, levels, counts, n);
}
