__global__ void stretch(const float* in, float* out, int rows, int cols, int new_rows,
                        int new_cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= new_rows || col >= new_cols) return;
  // The centre of this pixel, in the coordinates of the old picture.
  float x = (col + 0.5f) * cols / new_cols;
  float y = (row + 0.5f) * rows / new_rows;
  // TODO: this takes the nearest pixel. Let a texture blend the four around (x, y).
  out[row * new_cols + col] = in[int(y) * cols + int(x)];
}

void solve(const float* in, float* out, int rows, int cols, int new_rows, int new_cols) {
  // TODO: copy `in` to a CUDA array, and make a texture object of it. Release both afterwards.
  dim3 threads(32, 8);
  dim3 blocks((new_cols + 31) / 32, (new_rows + 7) / 8);
  stretch<<<blocks, threads>>>(in, out, rows, cols, new_rows, new_cols);
}
