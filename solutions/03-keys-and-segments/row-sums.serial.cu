#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/universal_vector.h>

// One thread for each row, as in the starter.
void solve(const thrust::universal_vector<float>& table, int rows, int cols,
           thrust::universal_vector<float>& sums) {
  const float* items = thrust::raw_pointer_cast(table.data());
  thrust::tabulate(thrust::device, sums.begin(), sums.end(), [=] __host__ __device__ (int row) {
    float sum = 0.0f;
    for (int col = 0; col < cols; col++) sum += items[row * cols + col];
    return sum;
  });
}
