constexpr int STEPS = 4;  // outputs from one sample to the next

__global__ void stretch(const float* samples, float* smooth, int n, int outputs) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= outputs) return;
  int left = i / STEPS;
  // The last sample has nothing to its right. A weight of zero does not stop the read.
  int right = min(left + 1, n - 1);
  float along = float(i % STEPS) / STEPS;
  smooth[i] = (1.0f - along) * samples[left] + along * samples[right];
}

void solve(const float* samples, float* smooth, int n) {
  int outputs = STEPS * (n - 1) + 1;
  stretch<<<(outputs + 255) / 256, 256>>>(samples, smooth, n, outputs);
}
