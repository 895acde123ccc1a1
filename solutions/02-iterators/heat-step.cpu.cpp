#include <algorithm>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& now, thrust::universal_vector<float>& next,
           int rows, int cols, float rate) {
  for (int row = 0; row < rows; row++) {
    const float* from = thrust::raw_pointer_cast(now.data()) + size_t(row) * cols;
    float* to = thrust::raw_pointer_cast(next.data()) + size_t(row) * cols;
    std::copy(from, from + cols, to);
    if (row == 0 || row == rows - 1) continue;
    for (int col = 1; col < cols - 1; col++) {
      float around = from[col - cols] + from[col + cols] + from[col - 1] + from[col + 1];
      to[col] = from[col] + rate * (around - 4.0f * from[col]);
    }
  }
}
