__global__ void reverse(const float* samples, float* backwards, int n) {
  // TODO: drop the loop, and move just the sample that belongs to this thread.
  for (int i = 0; i < n; i++) backwards[i] = samples[n - 1 - i];
}

void solve(const float* samples, float* backwards, int n) {
  // TODO: this starts a single thread. Start one for each sample.
  reverse<<<1, 1>>>(samples, backwards, n);
}
