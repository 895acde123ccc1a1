#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

long long solve(const thrust::universal_vector<int>& prices,
                const thrust::universal_vector<int>& sold) {
  // TODO: add the prices as they are looked up, with no vector in between.
  thrust::universal_vector<int> paid(sold.size());
  thrust::gather(thrust::device, sold.begin(), sold.end(), prices.begin(), paid.begin());
  return thrust::reduce(thrust::device, paid.begin(), paid.end(), 0LL);
}
