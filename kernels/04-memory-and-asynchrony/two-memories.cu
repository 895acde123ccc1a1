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

  // TODO: each of these assignments is a journey of its own. Send all the times in one copy.
  for (int i = 0; i < n; i++) on_gpu[i] = times[i];

  thrust::transform(thrust::device, on_gpu.begin(), on_gpu.end(), on_gpu.begin(),
                    [] __host__ __device__ (float time) { return orbit_angle(time); });

  // TODO: and fetch all the angles in one.
  for (int i = 0; i < n; i++) angles[i] = on_gpu[i];
}
