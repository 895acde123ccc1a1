void solve(const float* discount, float* value, int n) {
  for (int i = 0; i < n; i++) {
    float sum = 0.0f;
    for (int year = 16; year >= 1; year--) sum = sum * discount[i] + year;
    value[i] = sum * discount[i];
  }
}
