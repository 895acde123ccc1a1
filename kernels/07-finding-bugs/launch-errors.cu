#include <cstdio>

void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) printf("%s: %s\n", what, cudaGetErrorString(status));
}

__global__ void adjust(const float* in, float* out, int rows, int cols, const float* settings) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < cols && y < rows) out[y * cols + x] = settings[0] * in[y * cols + x] + settings[1];
}

void solve(const float* in, float* out, int rows, int cols, float contrast, float brightness) {
  float settings[2] = {contrast, brightness};
  dim3 threads(64, 32);
  dim3 blocks((cols + threads.x - 1) / threads.x, (rows + threads.y - 1) / threads.y);
  adjust<<<blocks, threads>>>(in, out, rows, cols, settings);
  // TODO: check for both kinds of error. Then mend what the checks report.
}
