constexpr int THREADS = 256;
constexpr unsigned ALL_LANES = 0xffffffff;

// All 32 lanes must call this. Lane 0 gets the sum.
__device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(ALL_LANES, value, distance);
  return value;
}

__global__ void sum_batches(const float* values, float* sums, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = threadIdx.x % 32;
  // A lane past the end stays, since the mask names it, and adds nothing.
  float sum = warp_sum(i < n ? values[i] : 0);
  if (lane == 0 && i < n) sums[i / 32] = sum;
}

void solve(const float* values, float* sums, int n) {
  sum_batches<<<(n + THREADS - 1) / THREADS, THREADS>>>(values, sums, n);
}
