constexpr int WINDOW = 9;

__global__ void median_filter(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float w[WINDOW];
  for (int k = 0; k < WINDOW; k++) w[k] = in[i + k];

  // TODO: `place` depends on the data, which forces `w` out of registers. Sort with fixed indices.
  for (int k = 1; k < WINDOW; k++) {
    float value = w[k];
    int place = k;
    for (; place > 0 && w[place - 1] > value; place--) w[place] = w[place - 1];
    w[place] = value;
  }
  out[i] = w[WINDOW / 2];
}

void solve(const float* in, float* out, int n) {
  median_filter<<<(n + 255) / 256, 256>>>(in, out, n);
}
