#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/scan.h>
#include <thrust/universal_vector.h>

// Turns a level into keep * level + add.
struct Step {
  float keep, add;
};

// From an empty reservoir, keep * 0 + add is just add.
struct FromEmpty {
  __host__ __device__ float operator()(Step step) const { return step.add; }
};

void solve(const thrust::universal_vector<Step>& days, thrust::universal_vector<float>& levels) {
  // Either side may stand for many days, so the result must be a whole step, keep included.
  auto in_turn = [] __host__ __device__ (Step early, Step late) {
    return Step{late.keep * early.keep, late.keep * early.add + late.add};
  };
  auto output = thrust::make_transform_output_iterator(levels.begin(), FromEmpty{});
  thrust::inclusive_scan(thrust::device, days.begin(), days.end(), output, in_turn);
}
