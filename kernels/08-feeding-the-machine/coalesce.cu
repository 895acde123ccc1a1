__global__ void mirror(const float* in, float* out, int rows, int cols) {
  // TODO: the threads of a warp are a whole row apart in memory. Make them neighbours.
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int col = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) out[row * cols + col] = in[row * cols + cols - 1 - col];
}

void solve(const float* in, float* out, int rows, int cols) {
  dim3 threads(32, 8);
  dim3 blocks((rows + threads.x - 1) / threads.x, (cols + threads.y - 1) / threads.y);
  mirror<<<blocks, threads>>>(in, out, rows, cols);
}
