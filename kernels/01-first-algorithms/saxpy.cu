#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

void solve(float a, const thrust::universal_vector<float>& x,
           thrust::universal_vector<float>& y) {
  // TODO: this computes 2 * x. Make it compute a * x + y.
  thrust::transform(thrust::device, x.begin(), x.end(), y.begin(),
                    [] __host__ __device__ (float xi) { return 2.0f * xi; });
}
