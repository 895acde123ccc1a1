#include <cusolverDn.h>
#include <stdexcept>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

cusolverDnHandle_t solver() {
  static cusolverDnHandle_t handle = nullptr;  // slow to make, so it is kept from call to call
  if (!handle) CHECK(cusolverDnCreate(&handle));
  return handle;
}

void solve(const float* a, float* factors, float* x, int n, int steps) {
  // The factors overwrite their matrix, so they start as a copy of it.
  CHECK(cudaMemcpy(factors, a, sizeof(float) * n * n, cudaMemcpyDeviceToDevice));

  int floats;
  CHECK(cusolverDnSgetrf_bufferSize(solver(), n, n, factors, n, &floats));
  float* scratch;
  int *pivots, *info;
  CHECK(cudaMalloc(&scratch, floats * sizeof(float)));
  CHECK(cudaMalloc(&pivots, n * sizeof(int)));
  CHECK(cudaMalloc(&info, sizeof(int)));

  CHECK(cusolverDnSgetrf(solver(), n, n, factors, n, scratch, pivots, info));
  int zero_pivot;
  CHECK(cudaMemcpy(&zero_pivot, info, sizeof(int), cudaMemcpyDeviceToHost));

  // cuSOLVER took our rows for columns, and factored the transpose. CUBLAS_OP_T turns it back.
  for (int step = 0; step < steps && !zero_pivot; step++) {
    CHECK(cusolverDnSgetrs(solver(), CUBLAS_OP_T, n, 1, factors, n, pivots, x, n, info));
  }

  CHECK(cudaFree(scratch));
  CHECK(cudaFree(pivots));
  CHECK(cudaFree(info));
  if (zero_pivot) throw std::runtime_error("the matrix is singular");
}
