// expect: race 11,13
// Each round needs two grid-wide barriers, and the second one here holds only a block.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void pass_along(int *a, int *b, int rounds) {
  cg::grid_group grid = cg::this_grid();
  int i = grid.thread_rank(), n = grid.size();
  grid.sync();
  for (int round = 0; round < rounds; round++) {
    b[i] = a[(i + 1) % n] + 1;
    grid.sync();
    a[i] = b[i] * 2;
    __syncthreads();
  }
}

int main() {
  int *a, *b, rounds = 3;
  cudaMalloc(&a, 128 * sizeof(int));
  cudaMalloc(&b, 128 * sizeof(int));
  cudaMemset(a, 0, 128 * sizeof(int));
  void *arguments[] = {&a, &b, &rounds};
  cudaLaunchCooperativeKernel((void *)pass_along, 2, 64, arguments);
  return cudaDeviceSynchronize();
}
