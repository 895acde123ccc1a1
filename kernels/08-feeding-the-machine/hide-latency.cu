__global__ void decode(const unsigned char* codes, const float* table, float* out, int n) {
  // TODO: for more speed, load several codes before you use any of them.
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = table[codes[i]];
}

void solve(const unsigned char* codes, const float* table, float* out, int n) {
  int multiprocessors;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  // TODO: a thread for each core is far too few.
  decode<<<multiprocessors, 128>>>(codes, table, out, n);
}
