#include <cublas_v2.h>
#include <cufft.h>
#include <stdexcept>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;  // slow to make, so it is kept from call to call
  if (!handle) CHECK(cublasCreate(&handle));
  return handle;
}

// Multiplies each of `count` spectra, which lie end to end, by the response.
void shape(float2* spectra, const float2* response, int bins, int count) {
  CHECK(cublasCdgmm(blas(), CUBLAS_SIDE_LEFT, bins, count, spectra, bins, response, 1,
                    spectra, bins));
}

void scale(float* values, int count, float factor) {
  CHECK(cublasSscal(blas(), count, &factor, values, 1));
}

void solve(float* clips, const float2* response, float2* spectra, int length, int count) {
  int bins = length / 2 + 1;
  // A plan fixes the direction, the length and the batch, so two of them cover the whole job.
  cufftHandle forward, back;
  CHECK(cufftPlan1d(&forward, length, CUFFT_R2C, count));
  CHECK(cufftPlan1d(&back, length, CUFFT_C2R, count));

  CHECK(cufftExecR2C(forward, clips, spectra));
  shape(spectra, response, bins, count);
  CHECK(cufftExecC2R(back, spectra, clips));
  scale(clips, count * length, 1.0f / length);  // there and back multiplies by the length

  CHECK(cudaDeviceSynchronize());  // a plan owns memory that its transforms use
  CHECK(cufftDestroy(forward));
  CHECK(cufftDestroy(back));
}
