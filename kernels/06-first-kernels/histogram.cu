constexpr int BINS = 256;

__global__ void tally(const unsigned char* bytes, unsigned* counts, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // TODO: many threads may want the same count at once.
  if (i < n) counts[bytes[i]]++;
}

void solve(const unsigned char* bytes, unsigned* counts, int n) {
  // TODO: what does counts hold at this point?
  tally<<<(n + 255) / 256, 256>>>(bytes, counts, n);
}
