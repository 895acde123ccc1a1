constexpr int THREADS = 256;

__global__ void multiply_and_add(const float* a, const float* b, float* dot, int n) {
  float sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    sum += a[i] * b[i];

  // A thread that had no items stores zero, so the tree needs no guard.
  __shared__ float sums[THREADS];
  int t = threadIdx.x;
  sums[t] = sum;
  __syncthreads();  // all stored

  // Folding the top half onto the bottom keeps the working threads in whole warps, and their
  // words in different banks.
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    __syncthreads();  // this round is done
  }
  if (t == 0) atomicAdd(dot, sums[0]);
}

void solve(const float* a, const float* b, float* dot, int n) {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMemset(dot, 0, sizeof(float));
  multiply_and_add<<<8 * multiprocessors, THREADS>>>(a, b, dot, n);
}
