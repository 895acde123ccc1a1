constexpr int THREADS = 256;

__global__ void scan_pages(const int* in, int* out, int n) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  int sum = i < n ? in[i] : 0;

  // TODO: 16 barriers. Scan each warp with shuffles, and share only the warps' totals.
  __shared__ int sums[THREADS];
  for (int distance = 1; distance < THREADS; distance *= 2) {
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= distance) sum += sums[threadIdx.x - distance];
    __syncthreads();
  }
  if (i < n) out[i] = sum;
}

void solve(const int* in, int* out, int n) {
  scan_pages<<<(n + THREADS - 1) / THREADS, THREADS>>>(in, out, n);
}
