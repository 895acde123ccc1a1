#include <cassert>
#include <cstdio>

// TODO: nearly every thread gets the right answer. Find one that does not, and watch it go wrong.
__device__ int journey(unsigned start) {
  auto value = start;
  int steps = 0;
  while (value > 1) {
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
