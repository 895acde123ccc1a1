#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<int>& products, thrust::universal_vector<int>& amounts,
           thrust::universal_vector<int>& sold, thrust::universal_vector<int>& totals) {
  // TODO: make each product come out once, in ascending order, and shrink both outputs to fit.
  thrust::reduce_by_key(thrust::device, products.begin(), products.end(), amounts.begin(),
                        sold.begin(), totals.begin());
}
