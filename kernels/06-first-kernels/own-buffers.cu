__global__ void measure(const float* x, const float* y, float* distance, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) distance[i] = sqrtf(x[i] * x[i] + y[i] * y[i]);
}

void solve(const float* x, const float* y, float* distance, int n) {
  // TODO: these three arrays are in the CPU's memory. Give the kernel arrays on the GPU instead.
  measure<<<(n + 255) / 256, 256>>>(x, y, distance, n);
}
