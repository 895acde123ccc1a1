#include <thrust/execution_policy.h>
#include <thrust/reverse.h>

void solve(float* data, int n, int shift, float*, int) {
  thrust::reverse(thrust::cuda::par_nosync, data, data + shift);
  thrust::reverse(thrust::cuda::par_nosync, data + shift, data + n);
  thrust::reverse(thrust::cuda::par_nosync, data, data + n);
}
