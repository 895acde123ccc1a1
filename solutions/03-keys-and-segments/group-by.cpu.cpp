#include <thrust/universal_vector.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

// A hash table, so that only the totals need sorting.
void solve(thrust::universal_vector<int>& products, thrust::universal_vector<int>& amounts,
           thrust::universal_vector<int>& sold, thrust::universal_vector<int>& totals) {
  std::unordered_map<int, int> takings;
  for (size_t i = 0; i < products.size(); i++) takings[products[i]] += amounts[i];

  std::vector<std::pair<int, int>> groups(takings.begin(), takings.end());
  std::sort(groups.begin(), groups.end());
  sold.resize(groups.size());
  totals.resize(groups.size());
  for (size_t i = 0; i < groups.size(); i++) {
    sold[i] = groups[i].first;
    totals[i] = groups[i].second;
  }
}
