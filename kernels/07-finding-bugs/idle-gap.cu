#include <nvtx3/nvToolsExt.h>

// The ends keep their temperature, and every other cell moves towards its neighbours.
__global__ void diffuse(const float* from, float* to, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  bool end = i == 0 || i == n - 1;
  to[i] = end ? from[i] : 0.25f * from[i - 1] + 0.5f * from[i] + 0.25f * from[i + 1];
}

void advance(float* rod, int n) {
  float* next;
  cudaMalloc(&next, n * sizeof(float));
  diffuse<<<(n + 255) / 256, 256>>>(rod, next, n);
  cudaMemcpy(rod, next, n * sizeof(float), cudaMemcpyDeviceToDevice);
  cudaFree(next);
}

float middle(const float* rod, int n) {
  float reading;
  cudaMemcpy(&reading, rod + n / 2, sizeof(float), cudaMemcpyDeviceToHost);
  return reading;
}

void solve(float* rod, float* history, int n, int steps) {
  nvtxRangePushA("all steps");
  // TODO: give each of the two calls a range, and see where the time goes. Then close the gaps.
  for (int step = 0; step < steps; step++) {
    advance(rod, n);
    history[step] = middle(rod, n);
  }
  nvtxRangePop();
}
