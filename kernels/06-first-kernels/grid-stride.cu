__global__ void invert(unsigned char* pixels, size_t n) {
  // TODO: let each thread take many pixels, with an index that can count past 2^31.
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) pixels[i] = 255 - pixels[i];
}

void solve(unsigned char* pixels, size_t n) {
  // TODO: size the grid for the card, not for the data.
  int blocks = (n + 255) / 256;
  invert<<<blocks, 256>>>(pixels, n);
}
