constexpr int BINS = 256;

__global__ void tally(const unsigned char* bytes, unsigned* counts, int n) {
  // TODO: count into this block's own bins, in shared memory, and add those to counts at the end.
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[bytes[i]], 1);
}

void solve(const unsigned char* bytes, unsigned* counts, int n) {
  cudaMemset(counts, 0, BINS * sizeof(unsigned));
  // TODO: launch few enough blocks that each has many bytes to count.
  tally<<<(n + 255) / 256, 256>>>(bytes, counts, n);
}
