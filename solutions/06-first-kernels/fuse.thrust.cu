#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

void solve(const float* raw, const float* dark, const float* gain, float* image, int n) {
  thrust::tabulate(thrust::device, image, image + n, [=] __host__ __device__ (int i) {
    float level = fminf(fmaxf((raw[i] - dark[i]) * gain[i], 0.0f), 1.0f);
    return level * level * (3.0f - 2.0f * level);
  });
}
