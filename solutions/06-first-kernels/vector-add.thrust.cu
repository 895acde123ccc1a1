#include <cuda/std/functional>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

void solve(const float* a, const float* b, float* sum, int n) {
  thrust::transform(thrust::device, a, a + n, b, sum, cuda::std::plus<float>());
}
