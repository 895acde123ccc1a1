#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// The next value of cell i. The edges are held fixed.
__device__ float relaxed(const float* from, int i, int rows, int cols) {
  int row = i / cols, col = i % cols;
  if (row == 0 || row == rows - 1 || col == 0 || col == cols - 1) return from[i];
  return 0.25f * (from[i - cols] + from[i + cols] + from[i - 1] + from[i + 1]);
}

__global__ void sweep(const float* from, float* to, int rows, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) to[i] = relaxed(from, i, rows, cols);
}

void solve(float* plate, float* spare, int rows, int cols, int sweeps) {
  int blocks = (rows * cols + 255) / 256;
  // TODO: move this loop into one cooperative kernel, with a barrier for the whole grid.
  for (int done = 0; done < sweeps; done += 2) {
    sweep<<<blocks, 256>>>(plate, spare, rows, cols);
    sweep<<<blocks, 256>>>(spare, plate, rows, cols);
  }
}
