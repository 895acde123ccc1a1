#include <cusparse.h>
#include <stdexcept>
#include <utility>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

cusparseHandle_t sparse() {
  static cusparseHandle_t handle = nullptr;  // slow to make, so it is kept from call to call
  if (!handle) CHECK(cusparseCreate(&handle));
  return handle;
}

void copy(float* to, const float* from, int count) {
  CHECK(cudaMemcpy(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice));
}

void solve(const int* starts, const int* sources, const float* shares, const float* jump,
           float* rank, float* spare, int pages, int links, int steps) {
  const float follow = 0.85f, bored = 0.15f;

  // TODO: describe the matrix and the two vectors, and allocate the scratch.

  for (int step = 0; step < steps; step++) {
    // TODO: new ranks = follow * (matrix * ranks) + bored * jump
  }

  // TODO: leave the newest ranks in rank, and release what you made.
}
