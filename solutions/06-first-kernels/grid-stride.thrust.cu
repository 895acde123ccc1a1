#include <thrust/execution_policy.h>
#include <thrust/transform.h>

struct Invert {
  __host__ __device__ unsigned char operator()(unsigned char pixel) const { return 255 - pixel; }
};

void solve(unsigned char* pixels, size_t n) {
  thrust::transform(thrust::device, pixels, pixels + n, pixels, Invert());
}
