// expect: barrier 13
// The barrier is inside the branch, so at each step half of the remaining threads skip it.
#include <cstdio>

__global__ void halving_sum(const int *in, int *out, int n) {
  __shared__ int part[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  part[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int step = 64; step > 0; step /= 2) {
    if (t < step) {
      part[t] += part[t + step];
      __syncthreads();
    }
  }
  if (t == 0) atomicAdd(out, part[0]);
}

int main() {
  const int n = 500;
  int *in, *out;
  cudaMallocManaged(&in, 512 * sizeof(int));
  cudaMallocManaged(&out, 512 * sizeof(int));
  for (int i = 0; i < 512; i++) in[i] = 1, out[i] = 0;
  halving_sum<<<4, 128>>>(in, out, n);
  cudaDeviceSynchronize();
  printf("got %d, expected 500\n", out[0]);
}
