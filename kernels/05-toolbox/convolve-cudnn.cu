#include <cudnn.h>
#include <stdexcept>

// Every CUDA library returns 0 for success.
#define CHECK(call) ((call) == 0 ? void() : throw std::runtime_error(#call " failed"))

cudnnHandle_t dnn() {
  static cudnnHandle_t handle = nullptr;  // slow to make, so it is kept from call to call
  if (!handle) CHECK(cudnnCreate(&handle));
  return handle;
}

cudnnTensorDescriptor_t tensor(int images, int channels, int height, int width) {
  cudnnTensorDescriptor_t made;
  CHECK(cudnnCreateTensorDescriptor(&made));
  CHECK(cudnnSetTensor4dDescriptor(made, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT,
                                   images, channels, height, width));
  return made;
}

void solve(const float* in, const float* weights, float* out,
           int images, int channels, int filters, int height, int width) {
  cudnnTensorDescriptor_t x = tensor(images, channels, height, width);

  // TODO: describe the output, the filters and the convolution.

  // TODO: ask for an algorithm, allocate its scratch, and run it. Then release what you made.

  CHECK(cudnnDestroyTensorDescriptor(x));
}
