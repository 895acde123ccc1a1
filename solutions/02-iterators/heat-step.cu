#include <cuda/std/mdspan>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& now, thrust::universal_vector<float>& next,
           int rows, int cols, float rate) {
  // A pointer and two sizes: small enough to capture, as the vector is not.
  cuda::std::mdspan plate(thrust::raw_pointer_cast(now.data()), rows, cols);

  thrust::tabulate(thrust::device, next.begin(), next.end(), [=] __host__ __device__ (int i) {
    int row = i / cols, col = i % cols;
    float here = plate(row, col);
    // The edges leave first, so every cell that goes on has four neighbours to read.
    if (row == 0 || row == rows - 1 || col == 0 || col == cols - 1) return here;

    float around = plate(row - 1, col) + plate(row + 1, col) +
                   plate(row, col - 1) + plate(row, col + 1);
    return here + rate * (around - 4.0f * here);
  });
}
