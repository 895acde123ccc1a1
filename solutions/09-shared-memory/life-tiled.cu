constexpr int TILE = 32;
constexpr int SPAN = TILE + 2;  // with the halo
constexpr int ROWS_EACH = 4;    // a thread's cells are one above another, and share neighbours
constexpr int THREADS = TILE * TILE / ROWS_EACH;
constexpr int LOADS = (SPAN * SPAN + THREADS - 1) / THREADS;

__global__ void generation(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  // SPAN rows of SPAN cells, rounded up so that every thread can store.
  __shared__ unsigned char tile[LOADS * THREADS];
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

  // For loading, the threads form one line. Edges and corners then need no code of their own.
  // All the loads come before the first store, or each would be waited for in turn.
  unsigned me = threadIdx.y * TILE + threadIdx.x;
  int loaded[LOADS];
  for (int k = 0; k < LOADS; k++) {
    int y = (k * THREADS + me) / SPAN, x = (k * THREADS + me) % SPAN;
    int row = top - 1 + y, col = left - 1 + x;
    bool on_board = row >= 0 && row < rows && col >= 0 && col < cols;
    loaded[k] = y < SPAN && on_board ? cells[row * cols + col] : 0;
  }
  for (int k = 0; k < LOADS; k++) tile[k * THREADS + me] = loaded[k];
  __syncthreads();

  for (int k = 0; k < ROWS_EACH; k++) {
    int y = threadIdx.y * ROWS_EACH + k, x = threadIdx.x;
    int alive = tile[(y + 1) * SPAN + x + 1];
    int neighbours = -alive;  // the loops count the cell itself too
    for (int dy = 0; dy < 3; dy++)
      for (int dx = 0; dx < 3; dx++) neighbours += tile[(y + dy) * SPAN + x + dx];
    bool lives = neighbours == 3 || (neighbours == 2 && alive);
    if (top + y < rows && left + x < cols) next[(top + y) * cols + left + x] = lives;
  }
}

void solve(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  dim3 blocks((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
  generation<<<blocks, dim3(TILE, TILE / ROWS_EACH)>>>(cells, next, rows, cols);
}
