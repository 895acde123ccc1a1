#include <algorithm>

constexpr int RADIUS = 8;

void solve(const float* signal, const float* weights, float* out, int n) {
  for (int i = 0; i < n; i++) {
    int first = std::max(i - RADIUS, 0), last = std::min(i + RADIUS, n - 1);
    float sum = 0;
    for (int j = first; j <= last; j++) sum += weights[j - i + RADIUS] * signal[j];
    out[i] = sum;
  }
}
