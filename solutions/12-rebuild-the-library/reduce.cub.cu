#include <cub/device/device_reduce.cuh>

void solve(const float* values, int n, float* total, float*) {
  constexpr size_t SCRATCH_BYTES = 1 << 20;
  static void* scratch = nullptr;
  if (!scratch) cudaMalloc(&scratch, SCRATCH_BYTES);
  size_t bytes = SCRATCH_BYTES;
  cub::DeviceReduce::Sum(scratch, bytes, values, total, n);
}
