constexpr int YEARS = 16;

__global__ void present_value(const float* discount, float* value, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  // TODO: find what limits this kernel, and lift that limit.
  double d = discount[i];
  double sum = 0.0;
  for (int year = 1; year <= YEARS; year++) sum += year * pow(d, double(year));
  value[i] = sum;
}

void solve(const float* discount, float* value, int n) {
  present_value<<<(n + 255) / 256, 256>>>(discount, value, n);
}
