#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& samples, int rows, int cols,
           thrust::universal_vector<float>& loudness) {
  auto keys = thrust::make_transform_iterator(
      thrust::make_counting_iterator(0), [cols] __host__ __device__ (int i) { return i / cols; });
  auto squares = thrust::make_transform_iterator(
      samples.begin(), [] __host__ __device__ (float sample) { return sample * sample; });

  // TODO: get the same result from reduce_by_key alone, without these two vectors.
  thrust::universal_vector<int> row_numbers(rows);
  thrust::universal_vector<float> sums(rows);
  thrust::reduce_by_key(thrust::device, keys, keys + samples.size(), squares,
                        row_numbers.begin(), sums.begin());
  thrust::transform(thrust::device, sums.begin(), sums.end(), loudness.begin(),
                    [cols] __host__ __device__ (float sum) { return sqrtf(sum / cols); });
}
