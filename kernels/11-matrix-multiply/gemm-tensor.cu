#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int BM = 128, BN = 128;  // a block's tile of c
constexpr int BK = 32;             // how far along k one step goes
constexpr int WM = 32, WN = 64;    // a warp's part of the tile
constexpr int F = 16;              // the side of a fragment
constexpr int PAD = 8;             // 16 spare bytes start each row four banks later
constexpr int THREADS = 32 * (BM / WM) * (BN / WN);

using FragmentA = wmma::fragment<wmma::matrix_a, F, F, F, half, wmma::row_major>;
using FragmentB = wmma::fragment<wmma::matrix_b, F, F, F, half, wmma::row_major>;
using FragmentC = wmma::fragment<wmma::accumulator, F, F, F, float>;

struct alignas(32) Tiles {
  half a[BM][BK + PAD];
  half b[BK][BN + PAD];
};

// a and b point to the top left corners of the tiles to fetch. Each copy is 8 halves.
__device__ void start_fetch(Tiles& tiles, const half* a, const half* b, int n, int k) {
  int row = threadIdx.x / (BK / 8), col = threadIdx.x % (BK / 8) * 8;
  for (int down = 0; down < BM; down += THREADS / (BK / 8))
    __pipeline_memcpy_async(&tiles.a[row + down][col], &a[(row + down) * k + col], 16);

  row = threadIdx.x / (BN / 8), col = threadIdx.x % (BN / 8) * 8;
  for (int down = 0; down < BK; down += THREADS / (BN / 8))
    __pipeline_memcpy_async(&tiles.b[row + down][col], &b[(row + down) * n + col], 16);
  __pipeline_commit();
}

__device__ void multiply(FragmentC (&sums)[WM / F][WN / F], const Tiles& tiles, int top, int left) {
  // TODO: add the tiles' product to the warp's part, which starts at row top, column left.
}

__global__ void __launch_bounds__(THREADS, 2)
gemm(const half* a, const half* b, float* c, int n, int k) {
  __shared__ Tiles tiles[2];
  a += blockIdx.y * BM * k;
  b += blockIdx.x * BN;
  c += blockIdx.y * BM * n + blockIdx.x * BN;

  // No lane appears in these: a warp's 32 threads pass the same addresses to every wmma call.
  int warp = threadIdx.x / 32;
  int top = warp / (BN / WN) * WM;
  int left = warp % (BN / WN) * WN;

  FragmentC sums[WM / F][WN / F];
  // TODO: start the sums at zero.

  int steps = k / BK;
  start_fetch(tiles[0], a, b, n, k);
  for (int step = 0; step < steps; step++) {
    __pipeline_wait_prior(0);
    __syncthreads();
    int next = step + 1;
    if (next < steps) start_fetch(tiles[next % 2], a + next * BK, b + next * BK * n, n, k);
    multiply(sums, tiles[step % 2], top, left);
  }

  // TODO: store the sums in c.
}

void solve(const half* a, const half* b, float* c, int m, int n, int k) {
  gemm<<<dim3(n / BN, m / BM), THREADS>>>(a, b, c, n, k);
}
