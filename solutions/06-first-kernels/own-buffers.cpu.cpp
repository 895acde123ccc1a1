#include <cmath>

void solve(const float* x, const float* y, float* distance, int n) {
  for (int i = 0; i < n; i++) distance[i] = std::sqrt(x[i] * x[i] + y[i] * y[i]);
}
