#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

void solve(unsigned* ways, int n, int rounds) {
  // TODO: each of these calls allocates scratch memory and frees it again. Allocate it once,
  // and scan with cub::DeviceScan::InclusiveSum.
  for (int round = 0; round < rounds; round++) {
    thrust::inclusive_scan(thrust::device, ways, ways + n, ways);
  }
}
