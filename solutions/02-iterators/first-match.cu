#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/find.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/universal_vector.h>

// What a lambda that captures `limit` stands for, written out: CUDA 13.2's find_if garbles such a lambda.
struct Jumps {
  float limit;
  __host__ __device__ bool operator()(thrust::tuple<float, float> pair) const {
    return fabsf(thrust::get<1>(pair) - thrust::get<0>(pair)) > limit;
  }
};

int solve(const thrust::universal_vector<float>& samples, float limit) {
  // Pair p holds samples p and p + 1, so there is one pair fewer than there are samples.
  auto pairs = thrust::make_zip_iterator(samples.begin(), samples.begin() + 1);
  auto end = pairs + (samples.size() - 1);
  auto found = thrust::find_if(thrust::device, pairs, end, Jumps{limit});
  if (found == end) return -1;
  return int(found - pairs) + 1;
}
