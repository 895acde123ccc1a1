__global__ void to_grey(const unsigned char* rgb, unsigned char* grey, int width, int height,
                        size_t pitch) {
  // TODO: this converts only the top row. Find this thread's row, and where that row starts.
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;
  const unsigned char* pixel = rgb + 3 * x;
  grey[x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) / 256;
}

void solve(const unsigned char* rgb, unsigned char* grey, int width, int height, size_t pitch) {
  // TODO: cover the whole picture with a two-dimensional grid.
  to_grey<<<(width + 255) / 256, 256>>>(rgb, grey, width, height, pitch);
}
