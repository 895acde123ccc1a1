// expect: device-pointer 12
// The CPU prints an element of a cudaMalloc buffer without copying it back.
#include <cstdio>

__global__ void count_up(int *out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int *d_out;
  cudaMalloc(&d_out, 32 * sizeof(int));
  count_up<<<1, 32>>>(d_out);
  cudaDeviceSynchronize();
  printf("got %d, expected 31\n", d_out[31]);
}
