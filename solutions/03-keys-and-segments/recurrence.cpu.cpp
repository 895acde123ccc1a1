#include <thrust/universal_vector.h>

struct Step {
  float keep, add;
};

void solve(const thrust::universal_vector<Step>& days, thrust::universal_vector<float>& levels) {
  const Step* day = thrust::raw_pointer_cast(days.data());
  float level = 0.0f;
  for (size_t i = 0; i < days.size(); i++) levels[i] = level = day[i].keep * level + day[i].add;
}
