#include <cstdio>
#include <cub/device/device_for.cuh>

// The work to be timed. Like every CUB call, it returns as soon as the work is queued.
void take_roots(const float* values, float* roots, int n) {
  cub::DeviceFor::Bulk(n, [=] __device__ (int i) { roots[i] = sqrtf(values[i]); });
}

constexpr int RUNS = 20;

void solve(const float* values, float* roots, int n) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);

  take_roots(values, roots, n);  // untimed: the first run also loads the code

  // The events are in the same queue as the work, so they are stamped just before and after it.
  cudaEventRecord(start);
  for (int run = 0; run < RUNS; run++) take_roots(values, roots, n);
  cudaEventRecord(stop);

  cudaEventSynchronize(stop);  // it has no time until the GPU gets there
  float ms = 0;
  cudaEventElapsedTime(&ms, start, stop);
  printf("%7d items: %.4f ms a run\n", n, ms / RUNS);

  cudaEventDestroy(start);
  cudaEventDestroy(stop);
}
