#include <cublas_v2.h>
#include <nccl.h>
#include <stdexcept>
#include <vector>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

float* zeros(int n) {
  float* made;
  CHECK(cudaMalloc(&made, n * sizeof(float)));
  CHECK(cudaMemset(made, 0, n * sizeof(float)));
  return made;
}

// On the current GPU, adds up the rows first, first + step, first + 2 step, ...
float* add_rows(const float* rows, int count, int n, int first, int step) {
  float *sum = zeros(n), *row = zeros(n), one = 1.0f;
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  for (int i = first; i < count; i += step) {
    CHECK(cudaMemcpy(row, rows + size_t(i) * n, n * sizeof(float), cudaMemcpyHostToDevice));
    CHECK(cublasSaxpy(blas, n, &one, row, 1, sum, 1));
  }
  CHECK(cublasDestroy(blas));
  CHECK(cudaFree(row));
  return sum;
}

void solve(const float* rows, float* total, int count, int n) {
  int gpus;
  CHECK(cudaGetDeviceCount(&gpus));
  std::vector<float*> part(gpus), whole(gpus);
  for (int gpu = 0; gpu < gpus; gpu++) {
    CHECK(cudaSetDevice(gpu));
    part[gpu] = add_rows(rows, count, n, gpu, gpus);
    whole[gpu] = zeros(n);
  }

  // TODO: make every GPU's `whole` the sum of all the GPUs' `part`s, and wait for it.

  CHECK(cudaMemcpy(total, whole[gpus - 1], n * sizeof(float), cudaMemcpyDeviceToHost));
  for (int gpu = 0; gpu < gpus; gpu++) {
    CHECK(cudaFree(part[gpu]));
    CHECK(cudaFree(whole[gpu]));
  }
  CHECK(cudaSetDevice(0));
}
