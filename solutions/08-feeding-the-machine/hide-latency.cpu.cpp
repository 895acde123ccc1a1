void solve(const unsigned char* codes, const float* table, float* out, int n) {
  for (int i = 0; i < n; i++) out[i] = table[codes[i]];
}
