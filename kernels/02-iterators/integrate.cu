#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

float solve(float from, float to, int n) {
  float width = (to - from) / n;
  auto height = [from, width] __host__ __device__ (int strip) {
    float x = from + (strip + 0.5f) * width;
    return expf(-x * x);
  };

  // TODO: get the same sum without either vector.
  thrust::universal_vector<int> strips(n);
  thrust::sequence(thrust::device, strips.begin(), strips.end());  // 0, 1, 2, ...
  thrust::universal_vector<float> heights(n);
  thrust::transform(thrust::device, strips.begin(), strips.end(), heights.begin(), height);
  return width * thrust::reduce(thrust::device, heights.begin(), heights.end(), 0.0f);
}
