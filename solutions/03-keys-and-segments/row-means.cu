#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

// A struct, because Thrust assigns one output iterator to another, and a lambda cannot be assigned.
struct RootOfMean {
  int count;
  __host__ __device__ float operator()(float sum) const { return sqrtf(sum / count); }
};

void solve(const thrust::universal_vector<float>& samples, int rows, int cols,
           thrust::universal_vector<float>& loudness) {
  auto keys = thrust::make_transform_iterator(
      thrust::make_counting_iterator(0), [cols] __host__ __device__ (int i) { return i / cols; });
  auto squares = thrust::make_transform_iterator(
      samples.begin(), [] __host__ __device__ (float sample) { return sample * sample; });

  // Each sum is finished on its way to memory, and the row numbers never get there.
  auto finished = thrust::make_transform_output_iterator(loudness.begin(), RootOfMean{cols});
  thrust::reduce_by_key(thrust::device, keys, keys + samples.size(), squares,
                        thrust::make_discard_iterator(), finished);
}
