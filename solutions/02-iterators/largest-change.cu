#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/transform_reduce.h>
#include <thrust/universal_vector.h>

float solve(const thrust::universal_vector<float>& before,
            const thrust::universal_vector<float>& after) {
  auto change = [] __host__ __device__ (thrust::tuple<float, float> pair) {
    return fabsf(thrust::get<1>(pair) - thrust::get<0>(pair));
  };
  auto larger = [] __host__ __device__ (float a, float b) { return fmaxf(a, b); };

  auto pairs = thrust::make_zip_iterator(before.begin(), after.begin());
  // No change is below zero, so a start value of zero cannot hide the answer.
  return thrust::transform_reduce(thrust::device, pairs, pairs + before.size(), change, 0.0f,
                                  larger);
}
