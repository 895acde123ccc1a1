#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>

void solve(unsigned* ways, int n, int rounds) {
  // With a null pointer CUB does no work, and only says how much scratch it needs.
  size_t bytes = 0;
  cub::DeviceScan::InclusiveSum(nullptr, bytes, ways, ways, n);

  // The need depends on the types and on n, so one allocation serves every round.
  thrust::device_vector<char> storage(bytes);
  void* scratch = thrust::raw_pointer_cast(storage.data());

  for (int round = 0; round < rounds; round++) {
    cub::DeviceScan::InclusiveSum(scratch, bytes, ways, ways, n);
  }
  cudaDeviceSynchronize();  // the scratch must outlive the scans that use it
}
