#include <algorithm>

void solve(const float* in, float* out, int n, float limit) {
  for (int i = 0; i < n; i++) out[i] = std::min(std::max(in[i], -limit), limit);
}
