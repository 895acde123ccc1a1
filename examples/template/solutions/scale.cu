__global__ void scale(const float* values, float* out, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = factor * values[i];
}

void solve(const float* values, float* out, float factor, int n) {
  int threads = 256;
  int blocks = (n + threads - 1) / threads;
  scale<<<blocks, threads>>>(values, out, factor, n);
}
