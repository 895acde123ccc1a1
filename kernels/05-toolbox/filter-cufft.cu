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
  // TODO: plan once, and take all the clips through each step together.
  for (int i = 0; i < count; i++) {
    float* clip = clips + i * length;
    cufftHandle forward, back;
    CHECK(cufftPlan1d(&forward, length, CUFFT_R2C, 1));
    CHECK(cufftPlan1d(&back, length, CUFFT_C2R, 1));

    CHECK(cufftExecR2C(forward, clip, spectra));
    shape(spectra, response, bins, 1);
    CHECK(cufftExecC2R(back, spectra, clip));
    scale(clip, length, 1.0f / length);

    CHECK(cudaDeviceSynchronize());
    CHECK(cufftDestroy(forward));
    CHECK(cufftDestroy(back));
  }
}
