#include <thrust/execution_policy.h>
#include <thrust/transform.h>

void solve(const float* in, float* out, int n, float limit) {
  thrust::transform(thrust::device, in, in + n, out, [limit] __host__ __device__ (float sample) {
    return fminf(fmaxf(sample, -limit), limit);
  });
}
