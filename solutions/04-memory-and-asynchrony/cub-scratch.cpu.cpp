#include <numeric>

void solve(unsigned* ways, int n, int rounds) {
  for (int round = 0; round < rounds; round++) std::partial_sum(ways, ways + n, ways);
}
