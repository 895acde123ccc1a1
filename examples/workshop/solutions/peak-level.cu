__global__ void find_peak(const int* samples, unsigned* peak, int n) {
  __shared__ unsigned block_peak;
  if (threadIdx.x == 0) block_peak = 0;
  __syncthreads();  // set up

  // A thread with no samples keeps 0, which changes no maximum.
  unsigned own_peak = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    own_peak = max(own_peak, unsigned(abs(samples[i])));

  atomicMax(&block_peak, own_peak);
  __syncthreads();  // all heard
  if (threadIdx.x == 0) atomicMax(peak, block_peak);
}

void solve(const int* samples, unsigned* peak, int n) {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMemset(peak, 0, sizeof(unsigned));
  find_peak<<<8 * multiprocessors, 256>>>(samples, peak, n);
}
