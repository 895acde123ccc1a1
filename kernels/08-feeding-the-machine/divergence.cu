__device__ bool is_hot(float temperature) { return temperature > 1.875f; }

// Lets a cell cool for a fixed time. A hot cell needs far finer steps.
__device__ float cool(float temperature) {
  int steps = is_hot(temperature) ? 4096 : 8;
  float dt = 0.25f / steps;
  for (int step = 0; step < steps; step++) temperature -= dt * temperature * temperature;
  return temperature;
}

__global__ void cool_all(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // TODO: one hot cell holds up its whole warp. Put the hot ones in the queue for a second kernel.
  if (i < n) out[i] = cool(in[i]);
}

void solve(const float* in, float* out, int* queue, int* queued, int n) {
  int blocks = (n + 255) / 256;
  cool_all<<<blocks, 256>>>(in, out, n);
}
