#include <cub/device/device_reduce.cuh>
#include <thrust/universal_vector.h>

// CUB is what Thrust calls. Used directly, it can keep its scratch memory from one call to the next.
float solve(const thrust::universal_vector<float>& values) {
  constexpr size_t SCRATCH_BYTES = 1 << 20;
  static void* scratch = nullptr;
  static float* device_sum = nullptr;
  if (!scratch) {
    cudaMalloc(&scratch, SCRATCH_BYTES);
    cudaMalloc(&device_sum, sizeof(float));
  }
  size_t bytes = SCRATCH_BYTES;
  cub::DeviceReduce::Sum(scratch, bytes, thrust::raw_pointer_cast(values.data()), device_sum,
                         int(values.size()));
  float sum;
  cudaMemcpy(&sum, device_sum, sizeof sum, cudaMemcpyDeviceToHost);
  return sum;
}
