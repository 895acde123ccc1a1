#include <algorithm>
#include <functional>

void solve(const float* scores, float* best, int rows, int cols, int k) {
  for (int row = 0; row < rows; row++, scores += cols, best += k)
    std::partial_sort_copy(scores, scores + cols, best, best + k, std::greater<float>());
}
