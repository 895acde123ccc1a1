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
  cudaEvent_t uploaded, subtracted;
  cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&subtracted, cudaEventDisableTiming);

  cudaMemcpyAsync(levels, measured, bytes, cudaMemcpyHostToDevice, copying);
  cudaEventRecord(uploaded, copying);

  // The prediction needs no measurements, so it goes ahead of the wait and overlaps the upload.
  predict(tide, n, computing);
  cudaStreamWaitEvent(computing, uploaded);
  subtract(levels, tide, n, computing);
  cudaEventRecord(subtracted, computing);

  cudaStreamWaitEvent(copying, subtracted);
  cudaMemcpyAsync(surge, levels, bytes, cudaMemcpyDeviceToHost, copying);

  // Everything leads to the download, so waiting for its stream waits for it all.
  cudaStreamSynchronize(copying);
  cudaEventDestroy(uploaded);
  cudaEventDestroy(subtracted);
  cudaStreamDestroy(copying);
  cudaStreamDestroy(computing);
}
