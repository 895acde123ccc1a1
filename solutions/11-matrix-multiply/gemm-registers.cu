constexpr int BM = 128, BN = 128;  // a block's tile of c
constexpr int BK = 16;             // how far along k one step goes
constexpr int TM = 8, TN = 8;      // a thread's patch of that tile
constexpr int THREADS = (BM / TM) * (BN / TN);

struct Tiles {
  float a[BM][BK];
  float b[BK][BN];
};

// a and b point to the top left corners of the tiles to fetch.
__device__ void fetch(Tiles& tiles, const float* a, const float* b, int n, int k) {
  int row = threadIdx.x / BK, col = threadIdx.x % BK;
  for (int down = 0; down < BM; down += THREADS / BK)
    tiles.a[row + down][col] = a[(row + down) * k + col];

  row = threadIdx.x / BN, col = threadIdx.x % BN;
  for (int down = 0; down < BK; down += THREADS / BN)
    tiles.b[row + down][col] = b[(row + down) * n + col];
}

// Once these loops are unrolled every index is a constant, so the arrays can live in registers.
__device__ void multiply(float (&sums)[TM][TN], const Tiles& tiles, int top, int left) {
#pragma unroll
  for (int p = 0; p < BK; p++) {
    float from_a[TM], from_b[TN];
    for (int i = 0; i < TM; i++) from_a[i] = tiles.a[top + i][p];
    for (int j = 0; j < TN; j++) from_b[j] = tiles.b[p][left + j];
    // An outer product: TM + TN loads feed TM * TN multiply-adds.
    for (int j = 0; j < TN; j++)
      for (int i = 0; i < TM; i++) sums[i][j] += from_a[i] * from_b[j];
  }
}

// The bounds ration registers so that two blocks fit: one can multiply while the other fetches.
__global__ void __launch_bounds__(THREADS, 2)
gemm(const float* a, const float* b, float* c, int n, int k) {
  __shared__ Tiles tiles;
  a += blockIdx.y * BM * k;
  b += blockIdx.x * BN;
  c += blockIdx.y * BM * n + blockIdx.x * BN;

  int top = threadIdx.x / (BN / TN) * TM;
  int left = threadIdx.x % (BN / TN) * TN;

  float sums[TM][TN] = {};
  for (int start = 0; start < k; start += BK) {
    fetch(tiles, a + start, b + start * n, n, k);
    __syncthreads();  // the tiles are full
    multiply(sums, tiles, top, left);
    __syncthreads();  // everyone has finished with them
  }

  for (int i = 0; i < TM; i++)
    for (int j = 0; j < TN; j++) c[(top + i) * n + left + j] = sums[i][j];
}

void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  gemm<<<dim3(n / BN, m / BM), THREADS>>>(a, b, c, n, k);
}
