#include <algorithm>
#include <cstdlib>

void solve(const int* samples, unsigned* peak, int n) {
  int loudest = 0;
  for (int i = 0; i < n; i++) loudest = std::max(loudest, std::abs(samples[i]));
  *peak = loudest;
}
