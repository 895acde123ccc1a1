#include <thrust/execution_policy.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

long long solve(const thrust::universal_vector<int>& prices,
                const thrust::universal_vector<int>& sold) {
  // paid[i] is prices[sold[i]], so the range is as long as sold.
  auto paid = thrust::make_permutation_iterator(prices.begin(), sold.begin());
  // Each price fits in an int, but their sum may not. 0LL makes the sum a long long.
  return thrust::reduce(thrust::device, paid, paid + sold.size(), 0LL);
}
