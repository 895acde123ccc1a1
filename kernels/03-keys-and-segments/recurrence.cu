#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/scan.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

// Turns a level into keep * level + add.
struct Step {
  float keep, add;
};

void solve(const thrust::universal_vector<Step>& days, thrust::universal_vector<float>& levels) {
  // TODO: replace this chain with a scan over the steps that runs on the GPU.
  float level = 0.0f;
  for (size_t i = 0; i < days.size(); i++) {
    Step day = days[i];
    level = day.keep * level + day.add;
    levels[i] = level;
  }
}
