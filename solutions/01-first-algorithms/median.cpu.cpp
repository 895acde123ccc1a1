#include <algorithm>
#include <thrust/universal_vector.h>

// The best that a CPU can do: it selects the middle without sorting.
float solve(thrust::universal_vector<float>& prices) {
  float* first = thrust::raw_pointer_cast(prices.data());
  float* middle = first + prices.size() / 2;
  std::nth_element(first, middle, first + prices.size());
  return prices.size() % 2 ? *middle : (*std::max_element(first, middle) + *middle) / 2.0f;
}
