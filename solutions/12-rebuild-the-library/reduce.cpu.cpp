#include <numeric>

void solve(const float* values, int n, float* total, float*) {
  *total = std::accumulate(values, values + n, 0.0);
}
