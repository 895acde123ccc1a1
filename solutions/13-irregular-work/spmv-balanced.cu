constexpr int THREADS = 256;
constexpr int ITEMS = 7;  // odd, so that lanes in one long row read different banks
constexpr int TILE = THREADS * ITEMS;
constexpr int SHARED_PERCENT = 25;
constexpr unsigned ALL = 0xffffffff;

// How many rows end in the first d steps. Row r ends in step ends[r] + r, counting from 0.
__device__ int split(const int* ends, int rows, int d) {
  int low = 0, high = min(d, rows);
  while (low < high) {
    int r = (low + high) / 2;
    if (ends[r] + r < d) low = r + 1;
    else high = r;
  }
  return low;
}

// Adds each lane's unfinished sum to its row. Lanes with the same row are neighbours, so a
// segmented scan brings their sums to the last of them, and a long row costs one atomic a warp.
__device__ void add_carry(float* sums, int row, float carry) {
  int lane = threadIdx.x % 32;
  for (int step = 1; step < 32; step *= 2) {
    float lower = __shfl_up_sync(ALL, carry, step);
    int lower_row = __shfl_up_sync(ALL, row, step);
    if (lane >= step && lower_row == row) carry += lower;
  }
  int next_row = __shfl_down_sync(ALL, row, 1);
  if (lane == 31 || next_row != row) atomicAdd(&sums[row], carry);
}

// Sets sums[r] to the tile's part of row r, for r from 0 to `rows`. The last is unfinished.
__device__ void sum_rows(const int* ends, int rows, const float* products, int entries,
                         float* sums) {
  int d = min(threadIdx.x * ITEMS, rows + entries);
  int row = split(ends, rows, d), e = d - row, end = ends[row];
  float sum = 0;
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    if (e < end) {
      sum += products[e++];
    } else if (row < rows) {
      sums[row] = sum;  // one thread meets each row's end, so this needs no atomic
      sum = 0;
      end = ends[++row];
    }
  }
  __syncthreads();  // a carry must not arrive before the store above
  add_carry(sums, row, sum);
}

// Finds the row in which each tile starts. Several tiles may add to that row, so it is cleared.
__global__ void find_splits(const int* starts, int rows, int entries, float* y, int* splits,
                            int tiles) {
  int t = blockIdx.x * THREADS + threadIdx.x;
  if (t > tiles) return;
  int row = splits[t] = split(starts + 1, rows, min(t * TILE, rows + entries));
  if (row < rows) y[row] = 0;
}

__global__ void multiply(const int* starts, const int* columns, const float* values,
                         const float* x, float* y, int all_rows, int steps, const int* splits) {
  __shared__ int ends[TILE + 1];
  __shared__ float products[TILE + 1];
  int first = blockIdx.x * TILE, first_row = splits[blockIdx.x], first_entry = first - first_row;
  int rows = splits[blockIdx.x + 1] - first_row, entries = min(TILE, steps - first) - rows;
  float* sums = products + entries;  // rows and entries together are at most a tile

  // Products need no row, so their loads are coalesced. All the columns are asked for first.
  int column[ITEMS];
  float value[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    int e = k * THREADS + threadIdx.x;
    column[k] = e < entries ? columns[first_entry + e] : 0;
    value[k] = e < entries ? values[first_entry + e] : 0;
  }
  for (int r = threadIdx.x; r <= rows; r += THREADS) {
    ends[r] = r < rows ? starts[first_row + r + 1] - first_entry : entries;
    sums[r] = 0;
  }
#pragma unroll
  for (int k = 0; k < ITEMS; k++) value[k] *= x[column[k]];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    int e = k * THREADS + threadIdx.x;
    if (e < entries) products[e] = value[k];
  }
  __syncthreads();

  sum_rows(ends, rows, products, entries, sums);
  __syncthreads();

  // Only the first row and the last can have parts in other tiles.
  for (int r = threadIdx.x; r <= rows && first_row + r < all_rows; r += THREADS) {
    if (r == 0 || r == rows) atomicAdd(&y[first_row + r], sums[r]);
    else y[first_row + r] = sums[r];
  }
}

void solve(const int* starts, const int* columns, const float* values, const float* x, float* y,
           int rows, int cols, int entries, int* splits) {
  int tiles = (rows + entries + TILE - 1) / TILE;
  find_splits<<<tiles / THREADS + 1, THREADS>>>(starts, rows, entries, y, splits, tiles);
  // L1 and shared memory divide one store between them, and the gathers from x gain from more L1.
  cudaFuncSetAttribute(multiply, cudaFuncAttributePreferredSharedMemoryCarveout, SHARED_PERCENT);
  multiply<<<tiles, THREADS>>>(starts, columns, values, x, y, rows, rows + entries, splits);
}
