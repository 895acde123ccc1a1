#include <algorithm>

void solve(const int* levels, int* counts, int n) {
  std::fill_n(counts, 65536, 0);
  for (int i = 0; i < n; i++) counts[levels[i]]++;
}
