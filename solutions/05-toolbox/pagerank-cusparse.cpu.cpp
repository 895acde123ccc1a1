#include <algorithm>

void solve(const int* starts, const int* sources, const float* shares, const float* jump,
           float* rank, float* spare, int pages, int, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int page = 0; page < pages; page++) {
      float received = 0.0f;
      for (int i = starts[page]; i < starts[page + 1]; i++)
        received += shares[i] * rank[sources[i]];
      spare[page] = 0.85f * received + 0.15f * jump[page];
    }
    std::copy(spare, spare + pages, rank);
  }
}
