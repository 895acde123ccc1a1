#include <algorithm>

void solve(const float* raw, const float* dark, const float* gain, float* image, int n) {
  for (int i = 0; i < n; i++) {
    float level = std::clamp((raw[i] - dark[i]) * gain[i], 0.0f, 1.0f);
    image[i] = level * level * (3.0f - 2.0f * level);
  }
}
