#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& table, int rows, int cols,
           thrust::universal_vector<float>& sums) {
  // An item's key is its row. Keys that are worked out from the index cost no memory traffic.
  auto keys = thrust::make_transform_iterator(
      thrust::make_counting_iterator(0), [cols] __host__ __device__ (int i) { return i / cols; });

  thrust::universal_vector<int> row_numbers(rows);
  thrust::reduce_by_key(thrust::device, keys, keys + table.size(), table.begin(),
                        row_numbers.begin(), sums.begin());
}
