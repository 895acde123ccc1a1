constexpr int RADIUS = 8;
constexpr int TAPS = 2 * RADIUS + 1;

__global__ void convolve(const float* signal, const float* weights, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < TAPS; k++) {
    int j = i - RADIUS + k;
    if (j >= 0 && j < n) sum += weights[k] * signal[j];
  }
  out[i] = sum;
}

void solve(const float* signal, const float* weights, float* out, int n) {
  convolve<<<(n + 255) / 256, 256>>>(signal, weights, out, n);
}
