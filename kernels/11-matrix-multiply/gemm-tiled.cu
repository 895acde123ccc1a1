constexpr int TILE = 32;

__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * TILE + x;
  int row = blockIdx.y * TILE + y;

  // TODO: walk along k a tile at a time, and take the factors from shared memory.
  if (row >= m || col >= n) return;
  float sum = 0.0f;
  for (int p = 0; p < k; p++) sum += a[row * k + p] * b[p * n + col];
  c[row * n + col] = sum;
}

void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  dim3 grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
  gemm<<<grid, dim3(TILE, TILE)>>>(a, b, c, m, n, k);
}
