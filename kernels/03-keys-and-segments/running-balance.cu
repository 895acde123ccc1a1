#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/universal_vector.h>

void solve(const thrust::universal_vector<int>& accounts,
           const thrust::universal_vector<int>& payments, thrust::universal_vector<int>& balances) {
  // TODO: this carries one customer's money into the next account. Start afresh at each account.
  thrust::inclusive_scan(thrust::device, payments.begin(), payments.end(), balances.begin());
}
