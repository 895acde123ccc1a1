#include <cusparse.h>
#include <stdexcept>
#include <utility>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

cusparseHandle_t sparse() {
  static cusparseHandle_t handle = nullptr;  // slow to make, so it is kept from call to call
  if (!handle) CHECK(cusparseCreate(&handle));
  return handle;
}

void copy(float* to, const float* from, int count) {
  CHECK(cudaMemcpy(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice));
}

void solve(const int* starts, const int* sources, const float* shares, const float* jump,
           float* rank, float* spare, int pages, int links, int steps) {
  const float follow = 0.85f, bored = 0.15f;
  cusparseConstSpMatDescr_t web;
  CHECK(cusparseCreateConstCsr(&web, pages, pages, links, starts, sources, shares,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  float *now = rank, *next = spare;
  cusparseDnVecDescr_t x, y;
  CHECK(cusparseCreateDnVec(&x, pages, now, CUDA_R_32F));
  CHECK(cusparseCreateDnVec(&y, pages, next, CUDA_R_32F));

  size_t bytes;
  void* scratch;
  CHECK(cusparseSpMV_bufferSize(sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &follow, web, x,
                                &bored, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
  CHECK(cudaMalloc(&scratch, bytes));

  for (int step = 0; step < steps; step++) {
    copy(next, jump, pages);  // the product is added to beta times what y holds
    CHECK(cusparseSpMV(sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &follow, web, x,
                       &bored, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, scratch));
    // A descriptor keeps the address that it was given, so it must change places too.
    std::swap(now, next);
    std::swap(x, y);
  }
  if (now != rank) copy(rank, now, pages);

  CHECK(cudaFree(scratch));
  CHECK(cusparseDestroyDnVec(x));
  CHECK(cusparseDestroyDnVec(y));
  CHECK(cusparseDestroySpMat(web));
}
