constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 4;  // each thread moves 8 floats, so it has 8 loads in flight

__global__ void transpose(const float* in, float* out, int rows, int cols) {
  // Filled by rows and emptied by columns, so x runs along a row of both global arrays.
  __shared__ float tile[TILE][TILE];

  // Only gridDim.x may exceed 65535, so the tiles are numbered along it, whatever the shape.
  int tiles_down = (rows + TILE - 1) / TILE;
  int top = blockIdx.x % tiles_down * TILE;
  int left = blockIdx.x / tiles_down * TILE;
  int x = threadIdx.x;

  for (int step = 0; step < TILE; step += BLOCK_ROWS) {
    int y = threadIdx.y + step;
    if (top + y < rows && left + x < cols) tile[y][x] = in[size_t(top + y) * cols + left + x];
  }
  __syncthreads();
  for (int step = 0; step < TILE; step += BLOCK_ROWS) {
    int y = threadIdx.y + step;
    if (left + y < cols && top + x < rows) out[size_t(left + y) * rows + top + x] = tile[x][y];
  }
}

void solve(const float* in, float* out, int rows, int cols) {
  int tiles = ((rows + TILE - 1) / TILE) * ((cols + TILE - 1) / TILE);
  transpose<<<tiles, dim3(TILE, BLOCK_ROWS)>>>(in, out, rows, cols);
}
