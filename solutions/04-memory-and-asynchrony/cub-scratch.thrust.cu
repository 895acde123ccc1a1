#include <thrust/execution_policy.h>
#include <thrust/scan.h>

void solve(unsigned* ways, int n, int rounds) {
  for (int round = 0; round < rounds; round++) {
    thrust::inclusive_scan(thrust::device, ways, ways + n, ways);
  }
}
