#include <cub/device/device_for.cuh>

void predict(float* tide, int n, cudaStream_t stream) {
  cub::DeviceFor::Bulk(n, [=] __device__ (int i) { tide[i] = 2.0f * sinf(i / 64.0f); }, stream);
}

// Subtracts the tide from the levels, in place.
void subtract(float* levels, const float* tide, int n, cudaStream_t stream) {
  cub::DeviceFor::Bulk(n, [=] __device__ (int i) { levels[i] -= tide[i]; }, stream);
}

void solve(const float* measured, float* surge, float* levels, float* tide, int n) {
  size_t bytes = n * sizeof(float);
  cudaStream_t copying, computing;
  cudaStreamCreate(&copying);
  cudaStreamCreate(&computing);

  // TODO: two of these steps can start before their data is ready. Hold them back with events.
  cudaMemcpyAsync(levels, measured, bytes, cudaMemcpyHostToDevice, copying);
  predict(tide, n, computing);
  subtract(levels, tide, n, computing);
  cudaMemcpyAsync(surge, levels, bytes, cudaMemcpyDeviceToHost, copying);

  cudaStreamSynchronize(copying);
  cudaStreamDestroy(copying);
  cudaStreamDestroy(computing);
}
