constexpr int RADIUS = 8;
constexpr int TAPS = 2 * RADIUS + 1;
constexpr int THREADS = 256;
constexpr int TILE = 4 * THREADS;        // four outputs a thread, for more loads in flight
constexpr int SPAN = TILE + 2 * RADIUS;  // the tile and both halos

__global__ void convolve(const float* signal, const float* weights, float* out, int n) {
  __shared__ float tile[SPAN];
  int start = blockIdx.x * TILE;

  // The ends of the signal are dealt with here, so the sums below need no tests.
  for (int step = 0; step < SPAN; step += THREADS) {
    int t = step + threadIdx.x;
    int i = start - RADIUS + t;
    if (t < SPAN) tile[t] = i >= 0 && i < n ? signal[i] : 0.0f;
  }
  // In registers, the weights are fetched once for all four outputs.
  float weight[TAPS];
  for (int k = 0; k < TAPS; k++) weight[k] = weights[k];
  __syncthreads();

  for (int step = 0; step < TILE; step += THREADS) {
    int t = step + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < TAPS; k++) sum += weight[k] * tile[t + k];
    if (start + t < n) out[start + t] = sum;
  }
}

void solve(const float* signal, const float* weights, float* out, int n) {
  convolve<<<(n + TILE - 1) / TILE, THREADS>>>(signal, weights, out, n);
}
