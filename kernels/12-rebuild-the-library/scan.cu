#include <cuda/atomic>

constexpr int THREADS = 256;
constexpr int TILE = THREADS;

enum State { NOTHING, OWN_SUM, RUNNING_SUM };
struct alignas(8) Notice { int state, sum; };

// The sum of `value` over this lane and all lower ones.
__device__ int warp_scan(int value) {
  for (int step = 1; step < 32; step *= 2) {
    int lower = __shfl_up_sync(0xffffffff, value, step);
    if (threadIdx.x % 32 >= step) value += lower;
  }
  return value;
}

__global__ void scan(const int* in, int* out, int n, Notice* board) {
  __shared__ int warp_sums[THREADS / 32];
  int tile = blockIdx.x;  // TODO: take a ticket instead
  int i = tile * TILE + threadIdx.x, warp = threadIdx.x / 32;

  int own = i < n ? in[i] : 0;
  int through = warp_scan(own);
  if (threadIdx.x % 32 == 31) warp_sums[warp] = through;
  __syncthreads();
  for (int w = 0; w < warp; w++) through += warp_sums[w];  // in the last thread, the tile's total

  // TODO: post this tile's sum, look back for the sum of all earlier tiles, and post again.
  int earlier_tiles = 0;

  if (i < n) out[i] = earlier_tiles + through - own;
}

void solve(const int* in, int* out, int n, Notice* board) {
  int tiles = (n + TILE - 1) / TILE;
  // TODO: the board starts full of rubbish.
  scan<<<tiles, THREADS>>>(in, out, n, board);
}
