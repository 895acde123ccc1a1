__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  // A warp lies along a row of c. Its lanes share one float of a, and read neighbours in b.
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;

  float sum = 0.0f;  // in a register, so c is written only once
  for (int p = 0; p < k; p++) sum += a[row * k + p] * b[p * n + col];
  c[row * n + col] = sum;
}

void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  dim3 block(32, 32);
  dim3 grid((n + block.x - 1) / block.x, (m + block.y - 1) / block.y);
  gemm<<<grid, block>>>(a, b, c, m, n, k);
}
