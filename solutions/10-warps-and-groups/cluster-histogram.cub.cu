#include <cub/device/device_histogram.cuh>

void solve(const int* levels, int* counts, int n) {
  constexpr int BINS = 65536;
  static void* scratch = nullptr;  // kept from one call to the next
  static size_t room = 0;
  size_t bytes = 0;
  cub::DeviceHistogram::HistogramEven(nullptr, bytes, levels, counts, BINS + 1, 0, BINS, n);
  if (bytes > room) {
    cudaFree(scratch);
    cudaMalloc(&scratch, bytes);
    room = bytes;
  }
  cub::DeviceHistogram::HistogramEven(scratch, bytes, levels, counts, BINS + 1, 0, BINS, n);
}
