#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<int>& lengths, thrust::universal_vector<int>& starts) {
  // A message starts after all those before it, and its own length does not count.
  thrust::exclusive_scan(thrust::device, lengths.begin(), lengths.end(), starts.begin());
}
