#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<float>& readings, float limit,
           thrust::universal_vector<float>& kept) {
  // TODO: this keeps everything. Keep only the readings above the limit, and shrink kept to fit.
  thrust::copy(thrust::device, readings.begin(), readings.end(), kept.begin());
}
