__global__ void stretch(cudaTextureObject_t picture, float* out, int rows, int cols, int new_rows,
                        int new_cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= new_rows || col >= new_cols) return;
  // The centre of this pixel, in the coordinates of the old picture.
  float x = (col + 0.5f) * cols / new_cols;
  float y = (row + 0.5f) * rows / new_rows;
  out[row * new_cols + col] = tex2D<float>(picture, x, y);
}

void solve(const float* in, float* out, int rows, int cols, int new_rows, int new_cols) {
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  cudaMallocArray(&array, &format, cols, rows);  // the width here is in pixels
  size_t row_bytes = cols * sizeof(float);       // and in the copy it is in bytes
  cudaMemcpy2DToArray(array, 0, 0, in, row_bytes, row_bytes, rows, cudaMemcpyDeviceToDevice);

  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  cudaTextureDesc reading = {};
  reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeClamp;
  reading.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t picture;
  cudaCreateTextureObject(&picture, &resource, &reading, nullptr);

  dim3 threads(32, 8);
  dim3 blocks((new_cols + 31) / 32, (new_rows + 7) / 8);
  stretch<<<blocks, threads>>>(picture, out, rows, cols, new_rows, new_cols);

  cudaDeviceSynchronize();  // the texture must outlive the kernel that reads it
  cudaDestroyTextureObject(picture);
  cudaFreeArray(array);
}
