#include <thrust/universal_vector.h>

#include <cmath>
#include <numeric>

void solve(const thrust::universal_vector<float>& samples, int rows, int cols,
           thrust::universal_vector<float>& loudness) {
  const float* row = thrust::raw_pointer_cast(samples.data());
  for (int r = 0; r < rows; r++, row += cols)
    loudness[r] = std::sqrt(std::inner_product(row, row + cols, row, 0.0f) / cols);
}
