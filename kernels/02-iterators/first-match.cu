#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/find.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/transform_reduce.h>
#include <thrust/universal_vector.h>

int solve(const thrust::universal_vector<float>& samples, float limit) {
  int n = samples.size();
  const float* sample = thrust::raw_pointer_cast(samples.data());

  // TODO: this reads the whole recording, wherever the first click is. Search with find_if.
  auto place_if_click = [=] __host__ __device__ (int i) {
    return fabsf(sample[i] - sample[i - 1]) > limit ? i : n;
  };
  auto earlier = [] __host__ __device__ (int a, int b) { return a < b ? a : b; };
  auto places = thrust::make_counting_iterator(0);
  int first = thrust::transform_reduce(thrust::device, places + 1, places + n, place_if_click, n,
                                       earlier);
  return first < n ? first : -1;
}
