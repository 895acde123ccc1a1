#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

float solve(thrust::universal_vector<float>& prices) {
  size_t n = prices.size();
  // TODO: sort the prices on the GPU, and handle an even count too.
  return prices[n / 2];
}
