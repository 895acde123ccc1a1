// expect: race 10,13
// No __threadfence() comes between a block's result and its signal, and volatile does not replace one.
#include <cstdio>

__global__ void unfenced_total(const int *in, int *out, int n) {
  volatile int *partial = out + 2;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int count = __syncthreads_count(i < n && in[i]);
  if (threadIdx.x) return;
  partial[blockIdx.x] = count;
  if (atomicAdd(out + 1, 1) != gridDim.x - 1) return;
  int total = 0;
  for (int b = 0; b < gridDim.x; b++) total += partial[b];
  *out = total;
}

int main() {
  const int n = 500;
  int *in, *out;
  cudaMallocManaged(&in, 512 * sizeof(int));
  cudaMallocManaged(&out, 512 * sizeof(int));
  for (int i = 0; i < 512; i++) in[i] = 1, out[i] = 0;
  unfenced_total<<<4, 128>>>(in, out, n);
  cudaDeviceSynchronize();
  printf("got %d, expected 500\n", out[0]);
}
