#include <cub/device/device_radix_sort.cuh>

void solve(unsigned* keys, int n, unsigned* spare, int*) {
  static void* scratch = nullptr;
  static size_t capacity = 0;
  cub::DoubleBuffer<unsigned> buffers(keys, spare);
  size_t bytes = 0;
  cub::DeviceRadixSort::SortKeys(nullptr, bytes, buffers, n);
  if (bytes > capacity) {
    cudaFree(scratch);
    cudaMalloc(&scratch, capacity = bytes);
  }
  cub::DeviceRadixSort::SortKeys(scratch, bytes, buffers, n);
  if (buffers.Current() != keys)
    cudaMemcpyAsync(keys, spare, n * sizeof *keys, cudaMemcpyDeviceToDevice);
}
