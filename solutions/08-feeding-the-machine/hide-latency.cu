constexpr int THREADS = 256;
constexpr int BATCH = 8;  // loads that each thread has in flight

__global__ void decode(const unsigned char* codes, const float* table, float* out, int n) {
  // A thread's items lie a block's width apart, so that every request is coalesced.
  int first = blockIdx.x * THREADS * BATCH + threadIdx.x;

  // Each loop issues all its loads before anything needs one of them, so their waits overlap.
  unsigned char code[BATCH];
  for (int k = 0; k < BATCH; k++) {
    int i = first + k * THREADS;
    code[k] = i < n ? codes[i] : 0;
  }
  float sample[BATCH];
  for (int k = 0; k < BATCH; k++) sample[k] = table[code[k]];
  for (int k = 0; k < BATCH; k++) {
    int i = first + k * THREADS;
    if (i < n) out[i] = sample[k];
  }
}

void solve(const unsigned char* codes, const float* table, float* out, int n) {
  // As many blocks as the data needs: the card keeps each multiprocessor full while they last.
  int blocks = (n + THREADS * BATCH - 1) / (THREADS * BATCH);
  decode<<<blocks, THREADS>>>(codes, table, out, n);
}
