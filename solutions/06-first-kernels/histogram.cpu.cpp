#include <algorithm>

void solve(const unsigned char* bytes, unsigned* counts, int n) {
  std::fill(counts, counts + 256, 0);
  for (int i = 0; i < n; i++) counts[bytes[i]]++;
}
