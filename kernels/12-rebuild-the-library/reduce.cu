__global__ void add_up(const float* values, int n, float* total) {
  // TODO: add many values in each thread, and let each block hand in just one sum.
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = i < n ? values[i] : 0.0f;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void solve(const float* values, int n, float* total, float* partials) {
  cudaMemsetAsync(total, 0, sizeof(float));
  add_up<<<(n + 255) / 256, 256>>>(values, n, total);
}
