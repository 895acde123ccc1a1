#include <algorithm>
#include <cub/device/device_for.cuh>

// Queues the work on `count` pixels, which must be in the GPU's memory.
void brighten(float* pixels, int count, cudaStream_t stream) {
  cub::DeviceFor::Bulk(count, [=] __device__ (int i) { pixels[i] = powf(pixels[i], 0.45f); },
                       stream);
}

// Three streams let three chunks be under way, one at each stage. More chunks shorten the two
// ends, where some stage has nothing to do.
constexpr int STREAMS = 3, CHUNKS = 16;

void solve(const float* dark, float* bright, float* on_gpu, int n) {
  cudaStream_t streams[STREAMS];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);

  int chunk = (n + CHUNKS - 1) / CHUNKS;
  for (int first = 0; first < n; first += chunk) {
    int count = std::min(chunk, n - first);  // the last chunk may be short
    size_t bytes = count * sizeof(float);

    // A chunk's three stages share a stream, which keeps them in order.
    cudaStream_t stream = streams[first / chunk % STREAMS];
    cudaMemcpyAsync(on_gpu + first, dark + first, bytes, cudaMemcpyHostToDevice, stream);
    brighten(on_gpu + first, count, stream);
    cudaMemcpyAsync(bright + first, on_gpu + first, bytes, cudaMemcpyDeviceToHost, stream);
  }

  cudaDeviceSynchronize();
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}
