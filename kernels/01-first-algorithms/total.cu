#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

float solve(const thrust::universal_vector<float>& values) {
  // TODO: replace this loop with one thrust::reduce that runs on the GPU.
  float sum = 0.0f;
  for (float value : values) sum += value;
  return sum;
}
