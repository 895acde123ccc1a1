// expect: launch 15
// The tile takes 64 KB, and a block may declare 48.
__global__ void turn(float *data) {
  __shared__ float tile[128][128];
  int t = threadIdx.x;
  for (int row = 0; row < 128; row++) tile[row][t] = data[row * 128 + t];
  __syncthreads();
  for (int row = 0; row < 128; row++) data[row * 128 + t] = tile[t][row];
}

int main() {
  float *data;
  cudaMalloc(&data, 128 * 128 * sizeof(float));
  cudaMemset(data, 0, 128 * 128 * sizeof(float));
  turn<<<1, 128>>>(data);
  return cudaDeviceSynchronize();
}
