#include <thrust/execution_policy.h>
#include <thrust/find.h>

#include <map>

// Hands Thrust's temporary memory out again, so that only the first call pays for cudaMalloc.
struct Recycler {
  using value_type = char;
  std::multimap<size_t, char*> unused;

  char* allocate(size_t bytes) {
    char* memory = nullptr;
    if (auto kept = unused.extract(bytes)) memory = kept.mapped();
    else cudaMalloc(&memory, bytes);
    return memory;
  }
  void deallocate(char* memory, size_t bytes) { unused.emplace(bytes, memory); }
};

struct Above {
  float limit;
  __host__ __device__ bool operator()(float value) const { return value > limit; }
};

int solve(const float* values, int n, float limit, unsigned*) {
  static Recycler recycler;
  return thrust::find_if(thrust::cuda::par(recycler), values, values + n, Above{limit}) - values;
}
