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

  // TODO: allocate what cusolverDnSgetrf needs, and factor the matrix.

  for (int step = 0; step < steps; step++) {
    // TODO: replace x with the y for which A y = x.
  }

  // TODO: free what you allocated.
}
