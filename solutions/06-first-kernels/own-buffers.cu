__global__ void measure(const float* x, const float* y, float* distance, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) distance[i] = sqrtf(x[i] * x[i] + y[i] * y[i]);
}

void solve(const float* x, const float* y, float* distance, int n) {
  size_t bytes = n * sizeof(float);
  float *d_x, *d_y, *d_distance;
  cudaMalloc(&d_x, bytes);
  cudaMalloc(&d_y, bytes);
  cudaMalloc(&d_distance, bytes);

  cudaMemcpy(d_x, x, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_y, y, bytes, cudaMemcpyHostToDevice);
  // Memory is counted in bytes, but threads in items.
  measure<<<(n + 255) / 256, 256>>>(d_x, d_y, d_distance, n);
  // This copy queues behind the kernel, and returns once the results have arrived.
  cudaMemcpy(distance, d_distance, bytes, cudaMemcpyDeviceToHost);

  cudaFree(d_x);
  cudaFree(d_y);
  cudaFree(d_distance);
}
