#include <algorithm>
#include <cuda/atomic>

__global__ void search(const float* values, int n, float limit, unsigned* best) {
  // TODO: this reads every value, even when the very first one matches.
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && values[i] > limit) atomicMin(best, i);
}

int solve(const float* values, int n, float limit, unsigned* best) {
  cudaMemsetAsync(best, 0xff, sizeof *best);  // the largest unsigned: nothing found yet
  search<<<(n + 255) / 256, 256>>>(values, n, limit, best);
  unsigned first;
  cudaMemcpy(&first, best, sizeof first, cudaMemcpyDeviceToHost);
  return std::min(first, unsigned(n));
}
