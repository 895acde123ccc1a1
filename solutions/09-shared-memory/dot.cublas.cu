#include <cublas_v2.h>

void solve(const float* a, const float* b, float* dot, int n) {
  static cublasHandle_t handle = nullptr;
  if (!handle) {
    cublasCreate(&handle);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);  // the result stays on the GPU
  }
  cublasSdot(handle, n, a, 1, b, 1, dot);
}
