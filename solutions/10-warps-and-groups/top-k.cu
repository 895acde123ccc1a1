#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>

constexpr int THREADS = 128;
constexpr int ITEMS = 8;  // 128 threads with 8 each hold the longest row

using Load = cub::BlockLoad<float, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using Sort = cub::BlockRadixSort<float, THREADS, ITEMS>;

__global__ void best_of_row(const float* scores, float* best, int cols, int k) {
  const float* row = scores + size_t(blockIdx.x) * cols;
  float* winners = best + size_t(blockIdx.x) * k;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
  } storage;

  float mine[ITEMS];
  Load(storage.load).Load(row, mine, cols, -INFINITY);  // the padding must lose to every score
  __syncthreads();                                      // the sort reuses the load's memory

  // A striped result puts neighbouring ranks in neighbouring threads, which coalesces the stores.
  Sort(storage.sort).SortDescendingBlockedToStriped(mine);
  for (int item = 0; item < ITEMS; item++) {
    int rank = item * THREADS + threadIdx.x;
    if (rank < k) winners[rank] = mine[item];
  }
}

void solve(const float* scores, float* best, int rows, int cols, int k) {
  best_of_row<<<rows, THREADS>>>(scores, best, cols, k);
}
