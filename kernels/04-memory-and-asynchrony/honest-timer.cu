#include <chrono>
#include <cstdio>
#include <cub/device/device_for.cuh>

// The work to be timed. Like every CUB call, it returns as soon as the work is queued.
void take_roots(const float* values, float* roots, int n) {
  cub::DeviceFor::Bulk(n, [=] __device__ (int i) { roots[i] = sqrtf(values[i]); });
}

void solve(const float* values, float* roots, int n) {
  // TODO: this times the asking, once, from cold. Warm up, then time ten or more runs with events.
  auto start = std::chrono::steady_clock::now();
  take_roots(values, roots, n);
  auto stop = std::chrono::steady_clock::now();
  float ms = std::chrono::duration<float, std::milli>(stop - start).count();

  printf("%7d items: %.4f ms a run\n", n, ms);
}
