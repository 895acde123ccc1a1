__global__ void subtract_dark(const float* raw, const float* dark, float* image, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) image[i] = raw[i] - dark[i];
}

__global__ void apply_gain(const float* gain, float* image, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) image[i] *= gain[i];
}

__global__ void add_contrast(float* image, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float level = fminf(fmaxf(image[i], 0.0f), 1.0f);
  image[i] = level * level * (3.0f - 2.0f * level);
}

void solve(const float* raw, const float* dark, const float* gain, float* image, int n) {
  int blocks = (n + 255) / 256;
  subtract_dark<<<blocks, 256>>>(raw, dark, image, n);
  apply_gain<<<blocks, 256>>>(gain, image, n);
  add_contrast<<<blocks, 256>>>(image, n);
}
