#include <algorithm>
#include <numeric>

void solve(const float* values, float* sums, int n) {
  for (int first = 0; first < n; first += 32)
    sums[first / 32] = std::accumulate(values + first, values + std::min(first + 32, n), 0.0f);
}
