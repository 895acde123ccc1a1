__device__ float add_contrast(float level) {
  level = fminf(fmaxf(level, 0.0f), 1.0f);
  return level * level * (3.0f - 2.0f * level);
}

__global__ void develop(const float* raw, const float* dark, const float* gain, float* image,
                        int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  // The pixel stays in a register from step to step, and goes to memory only when it is finished.
  float level = raw[i] - dark[i];
  level *= gain[i];
  image[i] = add_contrast(level);
}

void solve(const float* raw, const float* dark, const float* gain, float* image, int n) {
  develop<<<(n + 255) / 256, 256>>>(raw, dark, gain, image, n);
}
