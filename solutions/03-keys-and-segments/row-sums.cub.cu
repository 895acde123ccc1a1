#include <cub/device/device_segmented_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/universal_vector.h>

struct RowStart {
  int cols;
  __host__ __device__ int operator()(int row) const { return row * cols; }
};

// CUB is told where each row starts, so it has no keys to work out and compare.
void solve(const thrust::universal_vector<float>& table, int rows, int cols,
           thrust::universal_vector<float>& sums) {
  constexpr size_t SCRATCH_BYTES = 1 << 20;
  static void* scratch = nullptr;
  if (!scratch) cudaMalloc(&scratch, SCRATCH_BYTES);
  size_t bytes = SCRATCH_BYTES;
  auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowStart{cols});
  cub::DeviceSegmentedReduce::Sum(scratch, bytes, thrust::raw_pointer_cast(table.data()),
                                  thrust::raw_pointer_cast(sums.data()), rows, starts, starts + 1);
  cudaDeviceSynchronize();
}
