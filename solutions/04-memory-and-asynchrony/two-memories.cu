#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

// Where a planet is on its orbit, by Newton's method: plenty of arithmetic for each float.
__host__ __device__ float orbit_angle(float time) {
  float angle = time;
  for (int i = 0; i < 4; i++)
    angle -= (angle - 0.2f * sinf(angle) - time) / (1.0f - 0.2f * cosf(angle));
  return angle;
}

void solve(const float* times, float* angles, int n) {
  thrust::device_vector<float> on_gpu(n);
  float* data = thrust::raw_pointer_cast(on_gpu.data());
  size_t bytes = n * sizeof(float);

  // One copy each way, so the fixed cost of a transfer is paid twice and not 2n times.
  cudaMemcpy(data, times, bytes, cudaMemcpyHostToDevice);
  thrust::transform(thrust::device, data, data + n, data,
                    [] __host__ __device__ (float time) { return orbit_angle(time); });
  cudaMemcpy(angles, data, bytes, cudaMemcpyDeviceToHost);
}
