constexpr int THREADS = 256;
constexpr int WARPS = THREADS / 32;
constexpr unsigned ALL_LANES = 0xffffffff;

// Each lane gets the sum of its own value and those of the lanes below it.
__device__ int warp_scan(int sum, int lane) {
  for (int distance = 1; distance < 32; distance *= 2) {
    int below = __shfl_up_sync(ALL_LANES, sum, distance);  // every lane shuffles, but not all add
    if (lane >= distance) sum += below;
  }
  return sum;
}

__global__ void scan_pages(const int* in, int* out, int n) {
  __shared__ int totals[WARPS];
  int i = blockIdx.x * THREADS + threadIdx.x;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;

  int sum = warp_scan(i < n ? in[i] : 0, lane);
  if (lane == 31) totals[warp] = sum;
  __syncthreads();

  // With so few totals, adding them up in every thread is cheaper than a second barrier.
  for (int other = 0; other < WARPS; other++) {
    int total = totals[other];
    if (other < warp) sum += total;
  }
  if (i < n) out[i] = sum;
}

void solve(const int* in, int* out, int n) {
  scan_pages<<<(n + THREADS - 1) / THREADS, THREADS>>>(in, out, n);
}
