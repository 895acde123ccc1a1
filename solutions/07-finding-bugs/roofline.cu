constexpr int YEARS = 16;

__global__ void present_value(const float* discount, float* value, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  // Horner's rule: d (1 + d (2 + d (3 + ...))), from the inside out. Each year costs one
  // multiply-add, and with every term positive a float loses next to nothing.
  float d = discount[i];
  float sum = 0.0f;
  for (int year = YEARS; year >= 1; year--) sum = sum * d + year;
  sum *= d;
  value[i] = sum;
}

void solve(const float* discount, float* value, int n) {
  present_value<<<(n + 255) / 256, 256>>>(discount, value, n);
}
