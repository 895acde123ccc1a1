// expect: stream-order 15
// The CPU reads a managed counter without waiting for the kernel that adds to it.
#include <cstdio>

__global__ void count_odd(int *total) {
  if (threadIdx.x % 2) atomicAdd(total, 1);
}

int main() {
  int *total;
  cudaMallocManaged(&total, sizeof(int));
  *total = 0;
  count_odd<<<4, 64>>>(total);
  fprintf(stderr, "launched\n");
  printf("got %d, expected 128\n", *total);
  cudaFree(total);
}
