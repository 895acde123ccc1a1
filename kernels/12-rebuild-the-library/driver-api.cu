#include <cuda.h>
#include <nvrtc.h>

#include <stdexcept>
#include <string>

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* message = nullptr;
  cuGetErrorString(result, &message);
  throw std::runtime_error(message ? message : "unknown driver error");
}

// TODO: this kernel knows one formula. Make the kernel from `formula` while the program runs.
__global__ void apply(float* values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = values[i];
  values[i] = 0.5f * x + 1.0f;
}

void solve(const char* formula, float* values, int n, int steps) {
  for (int step = 0; step < steps; step++) apply<<<(n + 255) / 256, 256>>>(values, n);
}
