constexpr int BINS = 256;

__global__ void tally(const unsigned char* bytes, unsigned* counts, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[bytes[i]], 1);
}

void solve(const unsigned char* bytes, unsigned* counts, int n) {
  // Queued ahead of the kernel, so every count is zero before any thread adds to it.
  cudaMemset(counts, 0, BINS * sizeof(unsigned));
  tally<<<(n + 255) / 256, 256>>>(bytes, counts, n);
}
