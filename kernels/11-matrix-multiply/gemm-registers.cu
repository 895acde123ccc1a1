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

__device__ void multiply(float (&sums)[TM][TN], const Tiles& tiles, int top, int left) {
  // TODO: add the tiles' product to the patch whose first entry is at row top, column left.
}

// The bounds ration registers so that two blocks fit: one can multiply while the other fetches.
__global__ void __launch_bounds__(THREADS, 2)
gemm(const float* a, const float* b, float* c, int n, int k) {
  __shared__ Tiles tiles;
  a += blockIdx.y * BM * k;
  b += blockIdx.x * BN;
  c += blockIdx.y * BM * n + blockIdx.x * BN;

  // TODO: give each thread its own patch of the tile.
  int top = 0;
  int left = 0;

  float sums[TM][TN] = {};
  for (int start = 0; start < k; start += BK) {
    fetch(tiles, a + start, b + start * n, n, k);
    __syncthreads();  // the tiles are full
    multiply(sums, tiles, top, left);
    __syncthreads();  // everyone has finished with them
  }

  // TODO: write the patch to c.
}

void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  gemm<<<dim3(n / BN, m / BM), THREADS>>>(a, b, c, n, k);
}
