#include <utility>

constexpr int BITS = 8, DIGITS = 1 << BITS;
constexpr int THREADS = DIGITS;  // so that thread d can do the book-keeping for digit d
constexpr int WARPS = THREADS / 32;
constexpr int ITEMS = 16;
constexpr int TILE = THREADS * ITEMS;
constexpr int MOST_BLOCKS = 1024;
constexpr unsigned ALL = 0xffffffff;

__device__ int digit_of(unsigned key, int shift) { return key >> shift & (DIGITS - 1); }

// The sum of `value` over all earlier threads of the block.
__device__ int sum_before(int value) {
  __shared__ int warp_sums[WARPS];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = value;
  for (int step = 1; step < 32; step *= 2) {
    int lower = __shfl_up_sync(ALL, sum, step);
    if (lane >= step) sum += lower;
  }
  if (lane == 31) warp_sums[warp] = sum;
  __syncthreads();
  for (int w = 0; w < warp; w++) sum += warp_sums[w];
  __syncthreads();
  return sum - value;
}

// Each block owns `share` consecutive keys. It counts their digits into its column of `table`.
__global__ void count(const unsigned* keys, int n, int share, int shift, int* table) {
  __shared__ int counts[DIGITS];
  counts[threadIdx.x] = 0;
  __syncthreads();
  int begin = blockIdx.x * share, end = min(begin + share, n);
#pragma unroll 8
  for (int i = begin + threadIdx.x; i < end; i += THREADS)
    atomicAdd(&counts[digit_of(keys[i], shift)], 1);
  __syncthreads();
  table[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

// Block d replaces row d of `table` by its exclusive sums, and notes the row's total.
__global__ void scan_rows(int* table, int columns, int* totals) {
  int* row = table + blockIdx.x * columns;
  int each = (columns + THREADS - 1) / THREADS;
  int begin = threadIdx.x * each, end = min(begin + each, columns), own = 0;
  for (int i = begin; i < end; i++) own += row[i];
  int sum = sum_before(own);
  for (int i = begin; i < end; i++) {
    int here = row[i];
    row[i] = sum;
    sum += here;
  }
  if (threadIdx.x == THREADS - 1) totals[blockIdx.x] = sum;
}

__global__ void scatter(const unsigned* from, unsigned* to, int n, int share, int shift,
                        const int* table, const int* totals) {
  __shared__ int next[DIGITS];  // where this block's next key with each digit belongs
  int d = threadIdx.x;
  next[d] = sum_before(totals[d]) + table[d * gridDim.x + blockIdx.x];
  __syncthreads();

  // TODO: one thread moves all the block's keys. Share the work out, and keep their order.
  int begin = blockIdx.x * share, end = min(begin + share, n);
  if (threadIdx.x == 0)
    for (int i = begin; i < end; i++) to[next[digit_of(from[i], shift)]++] = from[i];
}

void solve(unsigned* keys, int n, unsigned* spare, int* table) {
  int tiles = (n + TILE - 1) / TILE;
  int share = (tiles + MOST_BLOCKS - 1) / MOST_BLOCKS * TILE;
  int blocks = (n + share - 1) / share;
  int* totals = table + DIGITS * blocks;
  // An even number of passes leaves the result in the caller's `keys`.
  for (int shift = 0; shift < 32; shift += BITS) {
    count<<<blocks, THREADS>>>(keys, n, share, shift, table);
    scan_rows<<<DIGITS, THREADS>>>(table, blocks, totals);
    scatter<<<blocks, THREADS>>>(keys, spare, n, share, shift, table, totals);
    std::swap(keys, spare);
  }
}
