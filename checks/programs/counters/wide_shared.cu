// Shared-memory accesses of 8 and 16 bytes. Each kernel is one warp making one store and one load.
#include <cstdio>

// The store goes through shared memory that the load then reads, so neither can be optimised away.
#define KERNEL(name, Type, store_index, load_index, load_if)                                       \
  extern "C" __global__ void name(const Type *in, Type *out, int zero) {                           \
    __shared__ Type tile[1024];                                                                    \
    int t = threadIdx.x;                                                                           \
    tile[store_index] = in[store_index];                                                           \
    __syncthreads();                                                                               \
    if (load_if) out[t] = tile[(load_index) + zero];                                               \
  }

#define BOTH(X, name, ...) X(name##_8, float2, __VA_ARGS__) X(name##_16, float4, __VA_ARGS__)
#define PATTERNS(X)                                                                                \
  BOTH(X, linear, t, t, true)                                                                      \
  BOTH(X, stride_two, 2 * t, 2 * t, true)                                                          \
  BOTH(X, column, 16 * t, 16 * t, true)                                                            \
  BOTH(X, padded_column, 17 * t, 17 * t, true)                                                     \
  BOTH(X, broadcast, t, t / 32, true)                                                              \
  BOTH(X, pairs, t / 2, t / 2, true)                                                               \
  BOTH(X, alternate_pairs, t, t / 4 * 2 + t % 2, true)                                             \
  BOTH(X, repeat_four, t % 4, t % 4, true)                                                         \
  BOTH(X, repeat_eight, t % 8, t % 8, true)                                                        \
  BOTH(X, repeat_sixteen, t % 16, t % 16, true)                                                    \
  BOTH(X, groups_of_eight, t / 8, t / 8, true)                                                     \
  BOTH(X, groups_in_one_bank, t / 8 * 16, t / 8 * 16, true)                                        \
  BOTH(X, halves, t / 16 * 2, t / 16 * 2, true)                                                    \
  BOTH(X, first_eight, t, t, t < 8)                                                                \
  BOTH(X, first_sixteen, t, t, t < 16)                                                             \
  BOTH(X, even_lanes, t, t / 2, t % 2 == 0)                                                        \
  BOTH(X, interleaved, t % 2 * 16 + t / 2, t % 2 * 16 + t / 2, true)

PATTERNS(KERNEL)

int main() {
  void *in, *out;
  cudaMalloc(&in, 1024 * sizeof(float4));
  cudaMalloc(&out, 1024 * sizeof(float4));
  cudaMemset(in, 0, 1024 * sizeof(float4));
#define LAUNCH(name, Type, ...) name<<<1, 32>>>((const Type *)in, (Type *)out, 0);
  PATTERNS(LAUNCH)
  cudaError_t err = cudaDeviceSynchronize();
  if (err != cudaSuccess) printf("CUDA error: %s\n", cudaGetErrorString(err));
  return err != cudaSuccess;
}
