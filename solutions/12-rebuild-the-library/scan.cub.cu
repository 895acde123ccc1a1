#include <cub/device/device_scan.cuh>

struct alignas(8) Notice { int state, sum; };

void solve(const int* in, int* out, int n, Notice*) {
  static void* scratch = nullptr;
  static size_t capacity = 0;
  size_t bytes = 0;
  cub::DeviceScan::ExclusiveSum(nullptr, bytes, in, out, n);
  if (bytes > capacity) {
    cudaFree(scratch);
    cudaMalloc(&scratch, capacity = bytes);
  }
  cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, n);
}
