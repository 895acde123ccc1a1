__global__ void scale(const float* values, float* out, float factor, int n) {
  // TODO: find the index of this thread, and scale the item there if there is one.
}

void solve(const float* values, float* out, float factor, int n) {
  int threads = 256;
  int blocks = (n + threads - 1) / threads;
  scale<<<blocks, threads>>>(values, out, factor, n);
}
