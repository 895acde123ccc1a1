#include <math.h>

void solve(const float* times, float* angles, int n) {
  for (int item = 0; item < n; item++) {
    float time = times[item], angle = time;
    for (int i = 0; i < 4; i++)
      angle -= (angle - 0.2f * sinf(angle) - time) / (1.0f - 0.2f * cosf(angle));
    angles[item] = angle;
  }
}
