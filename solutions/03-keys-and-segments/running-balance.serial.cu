#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/universal_vector.h>

// The thread that finds an account's first payment works through the whole account.
void solve(const thrust::universal_vector<int>& accounts,
           const thrust::universal_vector<int>& payments, thrust::universal_vector<int>& balances) {
  const int* account = thrust::raw_pointer_cast(accounts.data());
  const int* payment = thrust::raw_pointer_cast(payments.data());
  int* balance = thrust::raw_pointer_cast(balances.data());
  int n = accounts.size();
  thrust::for_each_n(thrust::device, thrust::make_counting_iterator(0), n,
                     [=] __host__ __device__ (int first) {
    if (first > 0 && account[first - 1] == account[first]) return;
    int sum = 0;
    for (int i = first; i < n && account[i] == account[first]; i++) balance[i] = sum += payment[i];
  });
}
