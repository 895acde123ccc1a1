#include <algorithm>

int solve(const float* values, int n, float limit, unsigned*) {
  return std::find_if(values, values + n, [limit](float value) { return value > limit; }) - values;
}
