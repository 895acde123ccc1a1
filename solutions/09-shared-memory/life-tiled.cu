constexpr int TILE = 32;
constexpr int SPAN = TILE + 2;  // with the halo
constexpr int ROWS_EACH = 4;    // a thread's cells are one above another, and share neighbours
constexpr int THREADS = TILE * TILE / ROWS_EACH;

__global__ void generation(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  __shared__ unsigned char tile[SPAN][SPAN];
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

  // For loading, the threads form one line. Edges and corners then need no code of their own.
  for (int step = 0; step < SPAN * SPAN; step += THREADS) {
    int t = step + threadIdx.y * TILE + threadIdx.x;
    int y = t / SPAN, x = t % SPAN;
    int row = top - 1 + y, col = left - 1 + x;
    bool on_board = row >= 0 && row < rows && col >= 0 && col < cols;
    if (y < SPAN) tile[y][x] = on_board ? cells[row * cols + col] : 0;
  }
  __syncthreads();

  for (int k = 0; k < ROWS_EACH; k++) {
    int y = threadIdx.y * ROWS_EACH + k, x = threadIdx.x;
    int alive = tile[y + 1][x + 1];
    int neighbours = -alive;  // the loops count the cell itself too
    for (int dy = 0; dy < 3; dy++)
      for (int dx = 0; dx < 3; dx++) neighbours += tile[y + dy][x + dx];
    if (top + y < rows && left + x < cols)
      next[(top + y) * cols + left + x] = neighbours == 3 || (neighbours == 2 && alive);
  }
}

void solve(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  dim3 blocks((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
  generation<<<blocks, dim3(TILE, TILE / ROWS_EACH)>>>(cells, next, rows, cols);
}
