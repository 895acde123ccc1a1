#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>

float solve(float from, float to, int n) {
  float width = (to - from) / n;
  auto height = [from, width] __host__ __device__ (int strip) {
    float x = from + (strip + 0.5f) * width;
    return expf(-x * x);
  };

  // Nothing is computed yet. Each height is worked out when reduce asks for it, and never stored.
  auto heights = thrust::make_transform_iterator(thrust::make_counting_iterator(0), height);
  return width * thrust::reduce(thrust::device, heights, heights + n, 0.0f);
}
