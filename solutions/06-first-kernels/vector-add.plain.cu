__global__ void add(const float* a, const float* b, float* sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // The last block may have more threads than there are items left.
  if (i < n) sum[i] = a[i] + b[i];
}

void solve(const float* a, const float* b, float* sum, int n) {
  int threads = 256;
  int blocks = (n + threads - 1) / threads;  // rounded up
  add<<<blocks, threads>>>(a, b, sum, n);
}
