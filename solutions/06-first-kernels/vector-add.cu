// One item for each thread, as in the lesson, is a right answer. But a thread that asks for two
// floats and then waits cannot keep the fastest memories busy, so here each takes four items.
constexpr int ITEMS = 4;

// __restrict__ promises that the arrays do not overlap, so all the loads can start together.
__global__ void add(const float* __restrict__ a, const float* __restrict__ b,
                    float* __restrict__ sum, int n) {
  for (int k = 0; k < ITEMS; k++) {
    // The usual global index, with each block doing the work of ITEMS blocks in a row.
    unsigned i = (blockIdx.x * ITEMS + k) * blockDim.x + threadIdx.x;
    // The last block may have more threads than there are items left.
    if (i < unsigned(n)) sum[i] = a[i] + b[i];
  }
}

void solve(const float* a, const float* b, float* sum, int n) {
  int threads = 256;
  int blocks = (n - 1) / (threads * ITEMS) + 1;  // rounded up
  add<<<blocks, threads>>>(a, b, sum, n);
}
