__global__ void reverse(const float* samples, float* backwards, int n) {
  int i = threadIdx.x;  // from 0 to n - 1, and different in every thread
  backwards[i] = samples[n - 1 - i];
}

void solve(const float* samples, float* backwards, int n) {
  reverse<<<1, n>>>(samples, backwards, n);
}
