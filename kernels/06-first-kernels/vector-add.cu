__global__ void add(const float* a, const float* b, float* sum, int n) {
  // TODO: find this thread's place in the whole grid, and keep spare threads out of the arrays.
  int i = threadIdx.x;
  sum[i] = a[i] + b[i];
}

void solve(const float* a, const float* b, float* sum, int n) {
  // TODO: one block holds at most 1024 threads. Launch enough blocks for any n.
  add<<<1, n>>>(a, b, sum, n);
}
