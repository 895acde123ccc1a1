#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>

constexpr int THREADS = 128;

__global__ void best_of_row(const float* scores, float* best, int cols, int k) {
  const float* row = scores + size_t(blockIdx.x) * cols;
  float* winners = best + size_t(blockIdx.x) * k;

  // TODO: this compares every score with every other. Load the row once, and let CUB sort it.
  for (int col = threadIdx.x; col < cols; col += THREADS) {
    float score = row[col];
    int rank = 0;
    for (int other = 0; other < cols; other++)
      rank += row[other] > score || (row[other] == score && other < col);
    if (rank < k) winners[rank] = score;
  }
}

void solve(const float* scores, float* best, int rows, int cols, int k) {
  best_of_row<<<rows, THREADS>>>(scores, best, cols, k);
}
