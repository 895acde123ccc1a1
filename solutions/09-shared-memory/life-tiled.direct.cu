__global__ void generation(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;
  int alive = cells[row * cols + col];
  int neighbours = -alive;  // the loops count the cell itself too
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      int r = row + dy, c = col + dx;
      if (r >= 0 && r < rows && c >= 0 && c < cols) neighbours += cells[r * cols + c];
    }
  next[row * cols + col] = neighbours == 3 || (neighbours == 2 && alive);
}

void solve(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  dim3 blocks((cols + 31) / 32, (rows + 7) / 8);
  generation<<<blocks, dim3(32, 8)>>>(cells, next, rows, cols);
}
