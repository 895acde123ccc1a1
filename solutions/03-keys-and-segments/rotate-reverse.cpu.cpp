#include <thrust/universal_vector.h>

#include <algorithm>

void solve(thrust::universal_vector<int>& items, int shift) {
  int* first = thrust::raw_pointer_cast(items.data());
  std::rotate(first, first + shift, first + items.size());
}
