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
  // cuBLAS sees each row-major matrix transposed, and transposed C is transposed B times
  // transposed A. So b goes first, and each leading dimension is the distance between our rows.
  CHECK(cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k,
                    &one, b, n, a, a_stride, &zero, c, n));
}
