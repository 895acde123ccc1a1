#include <thrust/universal_vector.h>

#include <numeric>

void solve(const thrust::universal_vector<float>& table, int rows, int cols,
           thrust::universal_vector<float>& sums) {
  const float* row = thrust::raw_pointer_cast(table.data());
  for (int r = 0; r < rows; r++, row += cols) sums[r] = std::accumulate(row, row + cols, 0.0f);
}
