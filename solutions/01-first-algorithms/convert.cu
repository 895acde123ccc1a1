#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& celsius,
           thrust::universal_vector<float>& fahrenheit) {
  // The marks let the lambda run on the GPU; the policy sends it there.
  thrust::transform(thrust::device, celsius.begin(), celsius.end(), fahrenheit.begin(),
                    [] __host__ __device__ (float c) { return c * 1.8f + 32.0f; });
}
