#include <curand.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <stdexcept>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

// How many of the n points lie in at least one disc.
long long hits(const float2* points, int n, const float3* discs, int count) {
  return thrust::count_if(thrust::device, points, points + n, [=] __device__ (float2 point) {
    for (int i = 0; i < count; i++) {
      float across = point.x - discs[i].x, up = point.y - discs[i].y;
      if (across * across + up * up < discs[i].z * discs[i].z) return true;
    }
    return false;
  });
}

float solve(const float3* discs, int count, float2* points, int n, int rounds) {
  // One generator for all the rounds: each call carries on where the last one stopped.
  curandGenerator_t generator;
  CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  CHECK(curandSetPseudoRandomGeneratorSeed(generator, 2718));

  long long inside = 0;
  for (int round = 0; round < rounds; round++) {
    CHECK(curandGenerateUniform(generator, reinterpret_cast<float*>(points), 2 * size_t(n)));
    inside += hits(points, n, discs, count);
  }

  CHECK(curandDestroyGenerator(generator));
  return inside / (double(n) * rounds);
}
