#include <algorithm>
#include <numeric>

void solve(const int* in, int* out, int n) {
  for (int first = 0; first < n; first += 256)
    std::partial_sum(in + first, in + std::min(first + 256, n), out + first);
}
