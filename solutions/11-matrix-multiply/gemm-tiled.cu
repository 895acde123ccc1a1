constexpr int TILE = 32;

__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * TILE + x;
  int row = blockIdx.y * TILE + y;

  // A thread outside c stays to the end: the others need the floats that it fetches.
  float sum = 0.0f;
  for (int start = 0; start < k; start += TILE) {
    // Zeros stand in for what lies outside a matrix, and add nothing to a sum.
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
    b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0.0f;
    __syncthreads();  // the tiles are full
    for (int p = 0; p < TILE; p++) sum += a_tile[y][p] * b_tile[p][x];
    __syncthreads();  // everyone has finished with them
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  dim3 grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
  gemm<<<grid, dim3(TILE, TILE)>>>(a, b, c, m, n, k);
}
