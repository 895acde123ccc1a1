#include <cuda_fp16.h>

// Halves alone do not reach the tensor cores: this converts them, and multiplies floats.
__global__ void gemm(const half* a, const half* b, float* c, int n, int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0.0f;
  for (int p = 0; p < k; p++) sum += float(a[row * k + p]) * float(b[p * n + col]);
  c[row * n + col] = sum;
}

void solve(const half* a, const half* b, float* c, int m, int n, int k) {
  gemm<<<dim3(n / 32, m / 32), dim3(32, 32)>>>(a, b, c, n, k);
}
