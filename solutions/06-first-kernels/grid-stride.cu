__global__ void invert(unsigned char* pixels, size_t n) {
  // Widen before multiplying: the built-in variables have only 32 bits.
  size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  size_t stride = size_t(gridDim.x) * blockDim.x;
  for (size_t i = first; i < n; i += stride) pixels[i] = 255 - pixels[i];
}

void solve(unsigned char* pixels, size_t n) {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  // More than can be resident at once, so a multiprocessor that finishes early finds more to do.
  int blocks = 32 * multiprocessors;
  invert<<<blocks, 256>>>(pixels, n);
}
