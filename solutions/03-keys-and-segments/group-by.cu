#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<int>& products, thrust::universal_vector<int>& amounts,
           thrust::universal_vector<int>& sold, thrust::universal_vector<int>& totals) {
  // reduce_by_key joins only neighbours. Sorting makes all the sales of a product neighbours.
  thrust::sort_by_key(thrust::device, products.begin(), products.end(), amounts.begin());

  auto ends = thrust::reduce_by_key(thrust::device, products.begin(), products.end(),
                                    amounts.begin(), sold.begin(), totals.begin());
  sold.resize(ends.first - sold.begin());
  totals.resize(sold.size());
}
