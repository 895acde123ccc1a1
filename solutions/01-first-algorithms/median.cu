#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

float solve(thrust::universal_vector<float>& prices) {
  size_t n = prices.size();
  thrust::sort(thrust::device, prices.begin(), prices.end());
  // When n is odd, both indices name the same item.
  return (prices[(n - 1) / 2] + prices[n / 2]) / 2.0f;
}
