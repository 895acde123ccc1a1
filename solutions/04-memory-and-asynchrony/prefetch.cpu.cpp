unsigned solve(const int* quiet, int* loud, int n) {
  for (int i = 0; i < n; i++) loud[i] = 3 * quiet[i];
  unsigned checksum = 0;
  for (int i = 0; i < n; i++) checksum += loud[i];
  return checksum;
}
