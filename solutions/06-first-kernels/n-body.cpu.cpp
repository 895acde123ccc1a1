#include <vector_types.h>

#include <cmath>

constexpr float SOFTENING = 0.1f;

void solve(const float4* bodies, float3* acceleration, int n) {
  for (int i = 0; i < n; i++) {
    float4 self = bodies[i];
    float3 sum = {0, 0, 0};
    for (int j = 0; j < n; j++) {
      float dx = bodies[j].x - self.x, dy = bodies[j].y - self.y, dz = bodies[j].z - self.z;
      float squared = SOFTENING * SOFTENING + dx * dx + dy * dy + dz * dz;
      float strength = bodies[j].w / (squared * std::sqrt(squared));
      sum = {sum.x + strength * dx, sum.y + strength * dy, sum.z + strength * dz};
    }
    acceleration[i] = sum;
  }
}
