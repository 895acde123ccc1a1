#include <cuda/std/functional>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>
#include <thrust/universal_vector.h>

float solve(const thrust::universal_vector<float>& weights, float nominal) {
  // TODO: this reads every weight twice. Collect all that you need in one transform_reduce.
  size_t n = weights.size();
  float mean = thrust::reduce(thrust::device, weights.begin(), weights.end(), 0.0f) / n;
  auto squared_distance = [mean] __host__ __device__ (float weight) {
    return (weight - mean) * (weight - mean);
  };
  return thrust::transform_reduce(thrust::device, weights.begin(), weights.end(), squared_distance,
                                  0.0f, cuda::std::plus<float>()) / n;
}
