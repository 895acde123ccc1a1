#include <cub/warp/warp_reduce.cuh>

constexpr int THREADS = 256;

__global__ void sum_batches(const float* values, float* sums, int n) {
  using Reduce = cub::WarpReduce<float>;
  __shared__ Reduce::TempStorage storage[THREADS / 32];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = Reduce(storage[threadIdx.x / 32]).Sum(i < n ? values[i] : 0.0f);
  if (threadIdx.x % 32 == 0 && i < n) sums[i / 32] = sum;
}

void solve(const float* values, float* sums, int n) {
  sum_batches<<<(n + THREADS - 1) / THREADS, THREADS>>>(values, sums, n);
}
