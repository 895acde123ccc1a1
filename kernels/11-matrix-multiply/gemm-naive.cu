__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  // TODO: find this thread's row and column of c, and work out that one entry.
}

void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  dim3 block(32, 32);
  dim3 grid(1, 1);  // TODO: enough blocks to cover c, which has m rows and n columns
  gemm<<<grid, block>>>(a, b, c, m, n, k);
}
