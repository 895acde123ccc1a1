#include <cuda/atomic>

constexpr int THREADS = 256;
constexpr int ROWS = 12;     // int4s for each thread: large tiles mean few look-backs
constexpr int ROW = 32 * 4;  // what a warp loads at once
constexpr int TILE = THREADS * ROWS * 4;
constexpr unsigned ALL = 0xffffffff;

enum State { NOTHING, OWN_SUM, RUNNING_SUM };

// One 8-byte word, so that nobody can see a new state beside an old sum.
struct alignas(8) Notice { int state, sum; };
using SharedNotice = cuda::atomic_ref<Notice, cuda::thread_scope_device>;

__device__ void post(Notice& place, State state, int sum) {
  SharedNotice(place).store({state, sum}, cuda::memory_order_relaxed);
}

__device__ Notice wait_for(Notice& place) {
  Notice seen;
  do seen = SharedNotice(place).load(cuda::memory_order_relaxed);
  while (seen.state == NOTHING);
  return seen;
}

__device__ int4 load_four(const int* in, int i, int n) {
  if (i + 3 < n) return *reinterpret_cast<const int4*>(in + i);
  return {i < n ? in[i] : 0, i + 1 < n ? in[i + 1] : 0, i + 2 < n ? in[i + 2] : 0, 0};
}

__device__ void store_four(int* out, int i, int n, int4 four) {
  if (i + 3 < n) {
    *reinterpret_cast<int4*>(out + i) = four;
  } else {
    if (i < n) out[i] = four.x;
    if (i + 1 < n) out[i + 1] = four.y;
    if (i + 2 < n) out[i + 2] = four.z;
  }
}

// The sum of `value` over this lane and all lower ones.
__device__ int warp_scan(int value) {
  for (int step = 1; step < 32; step *= 2) {
    int lower = __shfl_up_sync(ALL, value, step);
    if (threadIdx.x % 32 >= step) value += lower;
  }
  return value;
}

// Replaces a warp's items by their exclusive sums, and returns their total.
__device__ int scan_rows(int4 (&rows)[ROWS]) {
  int total = 0;
#pragma unroll
  for (int4& four : rows) {
    int own = four.x + four.y + four.z + four.w;
    int through = total + warp_scan(own), before = through - own;
    four = {before, before + four.x, before + four.x + four.y, through - four.w};
    total = __shfl_sync(ALL, through, 31);
  }
  return total;
}

// The sum of all tiles before `tile`. A warp reads 32 notices at a time, lane 0 the nearest.
__device__ int look_back(Notice* board, int tile) {
  int lane = threadIdx.x % 32, sum = 0;
  for (int other = tile - 1 - lane;; other -= 32) {
    Notice seen = other >= 0 ? wait_for(board[other]) : Notice{RUNNING_SUM, 0};
    unsigned running = __ballot_sync(ALL, seen.state == RUNNING_SUM);
    // The nearest running sum already includes every tile behind it.
    bool covered = running & ((1u << lane) - 1);
    if (!covered) sum += seen.sum;
    if (running) return __shfl_sync(ALL, warp_scan(sum), 31);
  }
}

__global__ void scan(const int* in, int* out, int n, Notice* board, int* tickets) {
  __shared__ int tile, warp_sums[THREADS / 32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  // Tiles go out in the order that blocks start, so a block only waits for ones that are running.
  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();

  int first = tile * TILE + warp * ROWS * ROW + lane * 4;
  int4 rows[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) rows[r] = load_four(in, first + r * ROW, n);
  int warp_total = scan_rows(rows);
  if (lane == 0) warp_sums[warp] = warp_total;
  __syncthreads();

  // Warp 0 turns each warp's total into the sum of everything before that warp.
  if (warp == 0) {
    int own = lane < THREADS / 32 ? warp_sums[lane] : 0;
    int through = warp_scan(own);  // in lane 31, the tile's total
    if (lane == 31) post(board[tile], OWN_SUM, through);
    through += look_back(board, tile);
    if (lane == 31) post(board[tile], RUNNING_SUM, through);
    if (lane < THREADS / 32) warp_sums[lane] = through - own;
  }
  __syncthreads();

  int before = warp_sums[warp];
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    int4 v = rows[r];
    store_four(out, first + r * ROW, n, {before + v.x, before + v.y, before + v.z, before + v.w});
  }
}

void solve(const int* in, int* out, int n, Notice* board) {
  int tiles = (n + TILE - 1) / TILE;
  // One more notice lends its `sum` as the ticket counter, so one call clears both.
  cudaMemsetAsync(board, 0, (tiles + 1) * sizeof(Notice));
  scan<<<tiles, THREADS>>>(in, out, n, board, &board[tiles].sum);
}
