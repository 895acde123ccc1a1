#include <nvtx3/nvToolsExt.h>

#include <utility>

// The ends keep their temperature, and every other cell moves towards its neighbours.
__global__ void diffuse(const float* from, float* to, int n, float* reading) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  bool end = i == 0 || i == n - 1;
  float heat = end ? from[i] : 0.25f * from[i - 1] + 0.5f * from[i] + 0.25f * from[i + 1];
  to[i] = heat;
  if (i == n / 2) *reading = heat;  // noted on the GPU, so that the CPU need not wait for it
}

void solve(float* rod, float* history, int n, int steps) {
  float *spare, *readings;
  cudaMalloc(&spare, n * sizeof(float));
  cudaMalloc(&readings, steps * sizeof(float));

  // Nothing in this loop waits, so the CPU can queue a step while the GPU runs the one before.
  nvtxRangePushA("queue the steps");
  float *now = rod, *next = spare;
  for (int step = 0; step < steps; step++) {
    diffuse<<<(n + 255) / 256, 256>>>(now, next, n, readings + step);
    std::swap(now, next);
  }
  nvtxRangePop();

  nvtxRangePushA("collect");
  if (now != rod) cudaMemcpy(rod, now, n * sizeof(float), cudaMemcpyDeviceToDevice);
  cudaMemcpy(history, readings, steps * sizeof(float), cudaMemcpyDeviceToHost);
  nvtxRangePop();

  cudaFree(spare);
  cudaFree(readings);
}
