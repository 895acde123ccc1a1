#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<int>& values) {
  // TODO: this pays the GPU's fixed cost even for three values. Sort short inputs on the CPU.
  thrust::sort(thrust::device, values.begin(), values.end());
}
