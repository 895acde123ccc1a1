#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int BINS = 65536;
constexpr int THREADS = 1024;

__global__ void count_levels(const int* levels, int* counts, int n) {
  // TODO: count in the shared memory of a cluster, and add that to `counts` at the end.
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    atomicAdd(&counts[levels[i]], 1);
}

void solve(const int* levels, int* counts, int n) {
  cudaMemset(counts, 0, BINS * sizeof(int));
  // TODO: launch in clusters, with cudaLaunchKernelEx.
  count_levels<<<256, THREADS>>>(levels, counts, n);
}
