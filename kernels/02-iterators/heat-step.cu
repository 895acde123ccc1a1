#include <cuda/std/mdspan>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& now, thrust::universal_vector<float>& next,
           int rows, int cols, float rate) {
  // TODO: make a view of now, with rows and columns.

  thrust::tabulate(thrust::device, next.begin(), next.end(), [=] __host__ __device__ (int i) {
    // TODO: find the row and column of cell i, and return its next temperature.
    return 0.0f;
  });
}
