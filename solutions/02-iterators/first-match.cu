#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/find.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/universal_vector.h>

int solve(const thrust::universal_vector<float>& samples, float limit) {
  auto jumps = [limit] __host__ __device__ (thrust::tuple<float, float> pair) {
    return fabsf(thrust::get<1>(pair) - thrust::get<0>(pair)) > limit;
  };

  // Pair p holds samples p and p + 1, so there is one pair fewer than there are samples.
  auto pairs = thrust::make_zip_iterator(samples.begin(), samples.begin() + 1);
  auto end = pairs + (samples.size() - 1);
  auto found = thrust::find_if(thrust::device, pairs, end, jumps);
  if (found == end) return -1;
  return int(found - pairs) + 1;
}
