#include <cublas_v2.h>

// cuBLAS transposes as a special case of adding matrices: out = 1 * transposed(in) + 0 * out.
void solve(const float* in, float* out, int rows, int cols) {
  static cublasHandle_t handle = nullptr;
  if (!handle) cublasCreate(&handle);
  const float one = 1.0f, zero = 0.0f;
  cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, in, cols, &zero, out, rows, out, rows);
}
