constexpr int THREADS = 256;

__global__ void multiply_and_add(const float* a, const float* b, float* dot, int n) {
  float sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    sum += a[i] * b[i];

  // TODO: add up the block's sums in shared memory, and make one atomicAdd for the whole block.
  atomicAdd(dot, sum);
}

void solve(const float* a, const float* b, float* dot, int n) {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMemset(dot, 0, sizeof(float));
  multiply_and_add<<<8 * multiprocessors, THREADS>>>(a, b, dot, n);
}
