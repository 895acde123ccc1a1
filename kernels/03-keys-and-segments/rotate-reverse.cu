#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reverse.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<int>& items, int shift) {
  // TODO: get the same result without a second vector.
  thrust::universal_vector<int> spare = items;
  auto cut = spare.begin() + shift;
  auto rest = thrust::copy(thrust::device, cut, spare.end(), items.begin());
  thrust::copy(thrust::device, spare.begin(), cut, rest);
}
