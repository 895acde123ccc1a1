// What the texture unit does, spelled out.
__global__ void stretch(const float* in, float* out, int rows, int cols, int new_rows,
                        int new_cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= new_rows || col >= new_cols) return;
  float x = fmaxf((col + 0.5f) * cols / new_cols - 0.5f, 0);
  float y = fmaxf((row + 0.5f) * rows / new_rows - 0.5f, 0);
  int left = int(x), right = min(left + 1, cols - 1);
  int top = int(y), bottom = min(top + 1, rows - 1);
  float across = x - left, down = y - top;
  float upper = (1 - across) * in[top * cols + left] + across * in[top * cols + right];
  float lower = (1 - across) * in[bottom * cols + left] + across * in[bottom * cols + right];
  out[row * new_cols + col] = (1 - down) * upper + down * lower;
}

void solve(const float* in, float* out, int rows, int cols, int new_rows, int new_cols) {
  dim3 blocks((new_cols + 31) / 32, (new_rows + 7) / 8);
  stretch<<<blocks, dim3(32, 8)>>>(in, out, rows, cols, new_rows, new_cols);
}
