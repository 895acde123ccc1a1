#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int THREADS = 512;  // each block checks in at the barrier, so keep the blocks few

// The next value of cell i. The edges are held fixed.
__device__ float relaxed(const float* from, int i, int rows, int cols) {
  int row = i / cols, col = i % cols;
  if (row == 0 || row == rows - 1 || col == 0 || col == cols - 1) return from[i];
  return 0.25f * (from[i - cols] + from[i + cols] + from[i - 1] + from[i + 1]);
}

// The grid may have fewer threads than the plate has cells.
__device__ void sweep(const float* from, float* to, int rows, int cols) {
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < rows * cols; i += gridDim.x * THREADS)
    to[i] = relaxed(from, i, rows, cols);
}

__global__ void settle(float* plate, float* spare, int rows, int cols, int sweeps) {
  cg::grid_group grid = cg::this_grid();
  for (int done = 0; done < sweeps; done += 2) {
    sweep(plate, spare, rows, cols);
    grid.sync();  // all of spare is written, and nobody is still reading plate
    sweep(spare, plate, rows, cols);
    grid.sync();  // and the other way round
  }
}

void solve(float* plate, float* spare, int rows, int cols, int sweeps) {
  int multiprocessors, blocks_each;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, settle, THREADS, 0);
  // No more blocks than fit on the card at once, and no more than have work.
  int blocks = min(multiprocessors * blocks_each, (rows * cols + THREADS - 1) / THREADS);

  void* arguments[] = {&plate, &spare, &rows, &cols, &sweeps};
  cudaLaunchCooperativeKernel((void*)settle, blocks, THREADS, arguments);
}
