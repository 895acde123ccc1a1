#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& readings, float limit,
           thrust::universal_vector<float>& kept) {
  auto end = thrust::copy_if(thrust::device, readings.begin(), readings.end(), kept.begin(),
                             [limit] __host__ __device__ (float r) { return r > limit; });
  // copy_if sees only iterators, so it cannot shorten the vector itself.
  kept.resize(end - kept.begin());
}
