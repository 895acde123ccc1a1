// expect: race 9,11
// No barrier follows the reads, so a fast thread refills the tile while a slow one still uses it.
#include <cstdio>

__global__ void reuse_tile(const int *in, int *out, int n) {
  __shared__ int tile[128];
  int t = threadIdx.x, sum = 0;
  for (int first = 0; first < n; first += 128) {
    tile[t] = first + t < n ? in[first + t] : 0;
    __syncthreads();
    for (int k = 0; k < 128; k++) sum += tile[k];
  }
  out[blockIdx.x * 128 + t] = sum;
}

int main() {
  const int n = 500;
  int *in, *out;
  cudaMallocManaged(&in, 512 * sizeof(int));
  cudaMallocManaged(&out, 512 * sizeof(int));
  for (int i = 0; i < 512; i++) in[i] = 1, out[i] = 0;
  reuse_tile<<<4, 128>>>(in, out, n);
  cudaDeviceSynchronize();
  printf("got %d, expected 500\n", out[0]);
}
