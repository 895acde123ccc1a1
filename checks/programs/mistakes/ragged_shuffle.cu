// expect: warp-mask 9
// The spare threads return, and the shuffles then read from lanes that are gone.
#include <cstdio>

__global__ void ragged_shuffle(const int *in, int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int sum = in[i];
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(0xffffffff, sum, gap);
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

int main() {
  const int n = 500;
  int *in, *out;
  cudaMallocManaged(&in, 512 * sizeof(int));
  cudaMallocManaged(&out, 512 * sizeof(int));
  for (int i = 0; i < 512; i++) in[i] = 1, out[i] = 0;
  ragged_shuffle<<<4, 128>>>(in, out, n);
  cudaDeviceSynchronize();
  printf("got %d, expected 500\n", out[0]);
}
