#include <cublas_v2.h>
#include <cuda_fp16.h>

__global__ void add_bias_and_clamp(float* c, const float* bias, int m, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < m * n) c[i] = fmaxf(c[i] + bias[i % n], 0.0f);
}

// cublasGemmEx cannot clamp, so that takes a second pass over c.
void solve(const half* a, const half* b, const float* bias, float* c, int m, int n, int k) {
  static cublasHandle_t handle = nullptr;
  if (!handle) cublasCreate(&handle);
  const float one = 1.0f, zero = 0.0f;
  cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16F, n, a, CUDA_R_16F, k,
               &zero, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  add_bias_and_clamp<<<(m * n + 255) / 256, 256>>>(c, bias, m, n);
}
