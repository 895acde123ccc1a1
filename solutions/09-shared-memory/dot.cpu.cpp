// One float would stop growing long before the end of a large array.
void solve(const float* a, const float* b, float* dot, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  *dot = float(sum);
}
