constexpr int RADIUS = 8;
constexpr int TAPS = 2 * RADIUS + 1;
constexpr int THREADS = 256;
constexpr int TILE = 4 * THREADS;        // four outputs a thread, for more loads in flight
constexpr int SPAN = TILE + 2 * RADIUS;  // the tile and both halos
constexpr int LOADS = (SPAN + THREADS - 1) / THREADS;

__global__ void convolve(const float* signal, const float* weights, float* out, int n) {
  __shared__ float tile[LOADS * THREADS];  // rounded up, so that every thread can store
  int start = blockIdx.x * TILE;

  // The ends of the signal are dealt with here, so the sums below need no tests. All the loads
  // come before the first store, or each would be waited for in turn.
  float sample[LOADS];
  for (int k = 0; k < LOADS; k++) {
    int t = k * THREADS + threadIdx.x;
    int i = start - RADIUS + t;
    sample[k] = t < SPAN && i >= 0 && i < n ? signal[i] : 0.0f;
  }
  for (int k = 0; k < LOADS; k++) tile[k * THREADS + threadIdx.x] = sample[k];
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
