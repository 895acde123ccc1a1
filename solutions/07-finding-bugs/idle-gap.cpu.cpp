#include <algorithm>
#include <vector>

void solve(float* rod, float* history, int n, int steps) {
  std::vector<float> spare(rod, rod + n);
  float *now = rod, *next = spare.data();
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = 0.25f * now[i - 1] + 0.5f * now[i] + 0.25f * now[i + 1];
    history[step] = next[n / 2];
    std::swap(now, next);
  }
  if (now != rod) std::copy(now, now + n, rod);
}
