#include <cassert>
#include <cstdint>

__device__ int journey(unsigned start) {
  uint64_t value = start;  // a start that fits in 32 bits can climb far beyond them
  int steps = 0;
  while (value > 1) {
    assert(value % 2 == 0 || value < UINT64_MAX / 3);  // there is room to go up
    auto next = value % 2 == 0 ? value / 2 : 3 * value + 1;
    value = next;
    steps++;
  }
  return steps;
}

__global__ void hailstones(int* steps, unsigned first, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) steps[i] = journey(first + i);
}

void solve(int* steps, unsigned first, int n) {
  hailstones<<<(n + 255) / 256, 256>>>(steps, first, n);
}
