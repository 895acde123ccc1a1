#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<int>& lengths, thrust::universal_vector<int>& starts) {
  // TODO: replace this chain with one scan that runs on the GPU.
  int position = 0;
  for (size_t i = 0; i < lengths.size(); i++) {
    starts[i] = position;
    position += lengths[i];
  }
}
