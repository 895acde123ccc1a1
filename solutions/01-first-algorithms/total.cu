#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

float solve(const thrust::universal_vector<float>& values) {
  // The start value sets the result's type. A plain 0 would make it an int.
  return thrust::reduce(thrust::device, values.begin(), values.end(), 0.0f);
}
