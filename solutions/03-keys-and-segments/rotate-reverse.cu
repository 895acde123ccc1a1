#include <thrust/execution_policy.h>
#include <thrust/reverse.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<int>& items, int shift) {
  auto cut = items.begin() + shift;
  // Turn each part backwards where it lies.
  thrust::reverse(thrust::device, items.begin(), cut);
  thrust::reverse(thrust::device, cut, items.end());
  // Reversing the whole makes the parts change places, and turns each forwards again.
  thrust::reverse(thrust::device, items.begin(), items.end());
}
