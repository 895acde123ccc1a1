#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<int>& accounts,
           const thrust::universal_vector<int>& payments, thrust::universal_vector<int>& balances) {
  // Each account's payments are already together, so there is nothing to sort.
  thrust::inclusive_scan_by_key(thrust::device, accounts.begin(), accounts.end(), payments.begin(),
                                balances.begin());
}
