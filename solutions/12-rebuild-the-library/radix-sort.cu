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

// The lanes that hold the same digit as this one: each ballot strikes out those that differ.
__device__ unsigned peers_of(int digit) {
  unsigned peers = ALL;
#pragma unroll
  for (int bit = 0; bit < BITS; bit++) {
    bool set = digit & (1 << bit);
    unsigned ones = __ballot_sync(ALL, set);
    peers &= set ? ones : ~ones;
  }
  return peers;
}

// How many earlier keys of this warp have the same digit. `seen` is the warp's tally so far.
__device__ int rank_in_warp(int digit, int* seen) {
  unsigned peers = peers_of(digit);
  int lower = __popc(peers & ((1u << threadIdx.x % 32) - 1));
  int earlier = seen[digit];
  __syncwarp();
  if (lower == 0) seen[digit] = earlier + __popc(peers);
  __syncwarp();
  return earlier + lower;
}

__global__ void scatter(const unsigned* from, unsigned* to, int n, int share, int shift,
                        const int* table, const int* totals) {
  __shared__ int tally[WARPS][DIGITS];
  __shared__ int jump[DIGITS];  // from a key's place in `sorted` to its place in `to`
  __shared__ unsigned sorted[TILE];
  int d = threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  // Where this block's next key with digit d belongs.
  int next = sum_before(totals[d]) + table[d * gridDim.x + blockIdx.x];

  int begin = blockIdx.x * share, end = min(begin + share, n);
  for (int tile = begin; tile < end; tile += TILE) {
    for (int w = 0; w < WARPS; w++) tally[w][d] = 0;
    __syncthreads();

    // A warp takes consecutive keys, 32 at a time. Padding sorts last, and is never written out.
    unsigned keys[ITEMS];
    int ranks[ITEMS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      int i = tile + (warp * ITEMS + k) * 32 + lane;
      keys[k] = i < end ? from[i] : ALL;
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++) ranks[k] = rank_in_warp(digit_of(keys[k], shift), tally[warp]);
    __syncthreads();

    // Turn each tally into the place in `sorted` of that warp's first key with that digit.
    int in_tile = 0;
    for (int w = 0; w < WARPS; w++) in_tile += tally[w][d];
    int place = sum_before(in_tile);
    jump[d] = next - place;
    next += in_tile;
    for (int w = 0; w < WARPS; w++) {
      int here = tally[w][d];
      tally[w][d] = place;
      place += here;
    }
    __syncthreads();

    // Sorting the tile first puts keys with one digit side by side, so the stores coalesce.
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
      sorted[tally[warp][digit_of(keys[k], shift)] + ranks[k]] = keys[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      int i = k * THREADS + threadIdx.x;
      if (tile + i < end) to[i + jump[digit_of(sorted[i], shift)]] = sorted[i];
    }
  }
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
