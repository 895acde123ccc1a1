__global__ void to_grey(const unsigned char* rgb, unsigned char* grey, int width, int height,
                        size_t pitch) {
  // x runs along a row, so neighbouring threads use neighbouring bytes.
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  // The rows of rgb are padded, and those of grey are not.
  const unsigned char* pixel = rgb + y * pitch + 3 * x;
  grey[size_t(y) * width + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) / 256;
}

void solve(const unsigned char* rgb, unsigned char* grey, int width, int height, size_t pitch) {
  dim3 threads(32, 8);
  dim3 blocks((width + threads.x - 1) / threads.x, (height + threads.y - 1) / threads.y);
  to_grey<<<blocks, threads>>>(rgb, grey, width, height, pitch);
}
