#include <algorithm>

void solve(const float* in, float* out, int rows, int cols) {
  for (int row = 0; row < rows; row++)
    std::reverse_copy(in + row * cols, in + (row + 1) * cols, out + row * cols);
}
