#include <algorithm>
#include <cub/device/device_for.cuh>

// Queues the work on `count` pixels, which must be in the GPU's memory.
void brighten(float* pixels, int count, cudaStream_t stream) {
  cub::DeviceFor::Bulk(count, [=] __device__ (int i) { pixels[i] = powf(pixels[i], 0.45f); },
                       stream);
}

void solve(const float* dark, float* bright, float* on_gpu, int n) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  // TODO: each stage waits for the whole of the one before. Cut the pixels into chunks, and give
  // neighbouring chunks different streams.
  size_t bytes = n * sizeof(float);
  cudaMemcpyAsync(on_gpu, dark, bytes, cudaMemcpyHostToDevice, stream);
  brighten(on_gpu, n, stream);
  cudaMemcpyAsync(bright, on_gpu, bytes, cudaMemcpyDeviceToHost, stream);

  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
}
