__global__ void find_peak(const int* samples, unsigned* peak, int n) {
  // TODO: find this thread's peak, then the block's, and update `peak` once for the whole block.
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicMax(peak, unsigned(abs(samples[i])));
}

void solve(const int* samples, unsigned* peak, int n) {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMemset(peak, 0, sizeof(unsigned));
  find_peak<<<8 * multiprocessors, 256>>>(samples, peak, n);
}
