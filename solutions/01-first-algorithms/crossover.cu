#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

// Below about this many values, the CPU has finished before the GPU could have.
constexpr size_t CROSSOVER = 8000;

void solve(thrust::universal_vector<int>& values) {
  if (values.size() < CROSSOVER) {
    thrust::sort(thrust::host, values.begin(), values.end());
  } else {
    thrust::sort(thrust::device, values.begin(), values.end());
  }
}
