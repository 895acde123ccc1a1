#include <cublas_v2.h>
#include <stdexcept>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;  // slow to make, so it is kept from call to call
  if (!handle) CHECK(cublasCreate(&handle));
  return handle;
}

void solve(const float* a, const float* b, float* c, int m, int n, int k, int a_stride) {
  const float one = 1.0f, zero = 0.0f;
  // TODO: this is the call for column-major matrices with no gaps. Ours are row-major, and the
  // rows of a start a_stride floats apart.
  CHECK(cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k,
                    &one, a, m, b, k, &zero, c, m));
}
