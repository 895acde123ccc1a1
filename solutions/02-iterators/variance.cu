#include <thrust/execution_policy.h>
#include <thrust/transform_reduce.h>
#include <thrust/universal_vector.h>

struct Sums {
  float errors, squares;
};

float solve(const thrust::universal_vector<float>& weights, float nominal) {
  auto of_one_bag = [nominal] __host__ __device__ (float weight) {
    // Small numbers have small squares, so the final subtraction leaves digits to spare.
    float error = weight - nominal;
    return Sums{error, error * error};
  };
  auto merge = [] __host__ __device__ (Sums a, Sums b) {
    return Sums{a.errors + b.errors, a.squares + b.squares};
  };
  Sums sums = thrust::transform_reduce(thrust::device, weights.begin(), weights.end(), of_one_bag,
                                       Sums{0.0f, 0.0f}, merge);

  float mean = sums.errors / weights.size();
  return sums.squares / weights.size() - mean * mean;
}
