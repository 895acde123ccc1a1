constexpr int WINDOW = 9;

// Puts two values in order, with no branch.
__device__ void order(float& low, float& high) {
  float smaller = fminf(low, high);
  high = fmaxf(low, high);
  low = smaller;
}

__global__ void median_filter(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float w[WINDOW];
#pragma unroll
  for (int k = 0; k < WINDOW; k++) w[k] = in[i + k];

  // An insertion sort that never stops early. Unrolled, its indices are all constants, so `w` is
  // nine registers, and the compiler drops each minimum or maximum that cannot reach the middle.
#pragma unroll
  for (int k = 1; k < WINDOW; k++) {
#pragma unroll
    for (int place = k; place > 0; place--) order(w[place - 1], w[place]);
  }
  out[i] = w[WINDOW / 2];
}

void solve(const float* in, float* out, int n) {
  median_filter<<<(n + 255) / 256, 256>>>(in, out, n);
}
