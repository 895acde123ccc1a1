// The innermost loop runs along rows of b and c, which suits a CPU's caches.
void solve(const float* a, const float* b, float* c, int m, int n, int k) {
  for (int row = 0; row < m; row++) {
    for (int col = 0; col < n; col++) c[row * n + col] = 0.0f;
    for (int p = 0; p < k; p++) {
      float from_a = a[row * k + p];
      for (int col = 0; col < n; col++) c[row * n + col] += from_a * b[p * n + col];
    }
  }
}
