#include <vector_types.h>

#include <random>

float solve(const float3* discs, int count, float2*, int n, int rounds) {
  std::mt19937 generator(2718);
  long long inside = 0, total = (long long)n * rounds;
  for (long long thrown = 0; thrown < total; thrown++) {
    float x = generator() * 0x1p-32f, y = generator() * 0x1p-32f;
    bool hit = false;
    for (int i = 0; i < count; i++) {
      float across = x - discs[i].x, up = y - discs[i].y;
      hit |= across * across + up * up < discs[i].z * discs[i].z;
    }
    inside += hit;
  }
  return inside / double(total);
}
