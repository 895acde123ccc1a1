#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/universal_vector.h>

float solve(const thrust::universal_vector<float>& before,
            const thrust::universal_vector<float>& after) {
  auto larger = [] __host__ __device__ (float a, float b) { return fmaxf(a, b); };

  // TODO: find the largest change without storing the changes.
  thrust::universal_vector<float> changes(before.size());
  thrust::transform(thrust::device, before.begin(), before.end(), after.begin(), changes.begin(),
                    [] __host__ __device__ (float was, float is) { return fabsf(is - was); });
  return thrust::reduce(thrust::device, changes.begin(), changes.end(), 0.0f, larger);
}
