#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

void solve(float a, const thrust::universal_vector<float>& x,
           thrust::universal_vector<float>& y) {
  // y is both the second input and the output. A copy of a travels inside the lambda.
  thrust::transform(thrust::device, x.begin(), x.end(), y.begin(), y.begin(),
                    [a] __host__ __device__ (float xi, float yi) { return a * xi + yi; });
}
