#include <math.h>

void solve(const float* dark, float* bright, float*, int n) {
  for (int i = 0; i < n; i++) bright[i] = powf(dark[i], 0.45f);
}
