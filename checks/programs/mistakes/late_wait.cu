// expect: race 9,12
// The barrier does not wait for the asynchronous copy, so the tile is read before it has arrived.
#include <cstdio>
#include <cuda_pipeline.h>

__global__ void late_wait(const int *in, int *out, int n) {
  __shared__ int tile[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  __pipeline_memcpy_async(tile + t, in + i, sizeof(int));
  __pipeline_commit();
  __syncthreads();
  if (i < n) out[i] = tile[127 - t];
  __pipeline_wait_prior(0);
}

int main() {
  const int n = 500;
  int *in, *out;
  cudaMallocManaged(&in, 512 * sizeof(int));
  cudaMallocManaged(&out, 512 * sizeof(int));
  for (int i = 0; i < 512; i++) in[i] = 1, out[i] = 0;
  late_wait<<<4, 128>>>(in, out, n);
  cudaDeviceSynchronize();
  printf("got %d, expected 1\n", out[0]);
}
