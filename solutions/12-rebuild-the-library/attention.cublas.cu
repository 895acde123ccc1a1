#include <cublas_v2.h>

#include <cmath>

constexpr int D = 32;

// A warp for each row.
__global__ void softmax(float* scores, int rows, int columns) {
  int index = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (index >= rows) return;
  float* row = scores + size_t(index) * columns;
  float top = -INFINITY, total = 0.0f;
  for (int j = lane; j < columns; j += 32) top = fmaxf(top, row[j]);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
  for (int j = lane; j < columns; j += 32) total += __expf(row[j] - top);
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(~0u, total, step);
  for (int j = lane; j < columns; j += 32) row[j] = __expf(row[j] - top) * (1.0f / total);
}

// Two matrix products, with every score kept in global memory between them.
void solve(const float* q, const float* k, const float* v, float* out, int queries, int keys) {
  static cublasHandle_t handle = nullptr;
  static float* scores = nullptr;
  static size_t capacity = 0;
  if (!handle) cublasCreate(&handle);
  size_t bytes = sizeof(float) * queries * keys;
  if (bytes > capacity) {
    cudaFree(scores);
    cudaMalloc(&scores, capacity = bytes);
  }
  const float scale = 1.0f / std::sqrt(float(D)), one = 1.0f, zero = 0.0f;
  cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, keys, queries, D, &scale, k, D, q, D, &zero,
              scores, keys);
  softmax<<<(queries + 7) / 8, 256>>>(scores, queries, keys);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, D, queries, keys, &one, v, D, scores, keys, &zero,
              out, D);
}
