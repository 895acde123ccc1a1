__global__ void reverse(float* data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n / 2) return;
  float low = data[i], high = data[n - 1 - i];
  data[i] = high;
  data[n - 1 - i] = low;
}

void solve(float* data, int n, int shift, float*, int) {
  reverse<<<shift / 512 + 1, 256>>>(data, shift);
  reverse<<<(n - shift) / 512 + 1, 256>>>(data + shift, n - shift);
  reverse<<<n / 512 + 1, 256>>>(data, n);
}
