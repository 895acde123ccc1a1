__global__ void mirror(const float* in, float* out, int rows, int cols) {
  // Within a warp it is x that changes, so x takes the index that steps through memory by one.
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) out[row * cols + col] = in[row * cols + cols - 1 - col];
}

void solve(const float* in, float* out, int rows, int cols) {
  dim3 threads(32, 8);
  dim3 blocks((cols + threads.x - 1) / threads.x, (rows + threads.y - 1) / threads.y);
  mirror<<<blocks, threads>>>(in, out, rows, cols);
}
