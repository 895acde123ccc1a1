#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& celsius,
           thrust::universal_vector<float>& fahrenheit) {
  // TODO: replace this loop with one thrust::transform that runs on the GPU.
  for (size_t i = 0; i < celsius.size(); i++) {
    fahrenheit[i] = celsius[i] * 1.8f + 32.0f;
  }
}
