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
  cudnnTensorDescriptor_t y = tensor(images, filters, height, width);
  cudnnFilterDescriptor_t w;
  CHECK(cudnnCreateFilterDescriptor(&w));
  CHECK(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW,
                                   filters, channels, 3, 3));
  // A padding of 1 keeps the size. Cross-correlation lays the filter down without turning it.
  cudnnConvolutionDescriptor_t layer;
  CHECK(cudnnCreateConvolutionDescriptor(&layer));
  CHECK(cudnnSetConvolution2dDescriptor(layer, 1, 1, 1, 1, 1, 1,
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));

  int found;
  cudnnConvolutionFwdAlgoPerf_t best;
  CHECK(cudnnGetConvolutionForwardAlgorithm_v7(dnn(), x, w, layer, y, 1, &found, &best));
  size_t bytes;
  void* scratch;
  CHECK(cudnnGetConvolutionForwardWorkspaceSize(dnn(), x, w, layer, y, best.algo, &bytes));
  CHECK(cudaMalloc(&scratch, bytes));

  const float one = 1.0f, zero = 0.0f;
  CHECK(cudnnConvolutionForward(dnn(), &one, x, in, w, weights, layer, best.algo,
                                scratch, bytes, &zero, y, out));

  CHECK(cudaFree(scratch));
  CHECK(cudnnDestroyConvolutionDescriptor(layer));
  CHECK(cudnnDestroyFilterDescriptor(w));
  CHECK(cudnnDestroyTensorDescriptor(y));
  CHECK(cudnnDestroyTensorDescriptor(x));
}
