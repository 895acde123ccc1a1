#include <cstdio>

void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) printf("%s: %s\n", what, cudaGetErrorString(status));
}

// Arguments are copied to the GPU. What a pointer points to is not, so the settings go by value.
__global__ void adjust(const float* in, float* out, int rows, int cols, float2 settings) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < cols && y < rows) out[y * cols + x] = settings.x * in[y * cols + x] + settings.y;
}

void solve(const float* in, float* out, int rows, int cols, float contrast, float brightness) {
  float2 settings = {contrast, brightness};
  dim3 threads(32, 8);  // the limit of 1024 is on the product
  dim3 blocks((cols + threads.x - 1) / threads.x, (rows + threads.y - 1) / threads.y);
  adjust<<<blocks, threads>>>(in, out, rows, cols, settings);
  check(cudaGetLastError(), "launching adjust");
  check(cudaDeviceSynchronize(), "running adjust");
}
