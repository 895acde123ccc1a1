__device__ bool is_hot(float temperature) { return temperature > 1.875f; }

// Lets a cell cool for a fixed time. A hot cell needs far finer steps.
__device__ float cool(float temperature) {
  int steps = is_hot(temperature) ? 4096 : 8;
  float dt = 0.25f / steps;
  for (int step = 0; step < steps; step++) temperature -= dt * temperature * temperature;
  return temperature;
}

// This kernel still diverges, but both of its paths are short.
__global__ void cool_or_queue(const float* in, float* out, int* queue, int* queued, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (is_hot(in[i])) queue[atomicAdd(queued, 1)] = i;
  else out[i] = cool(in[i]);
}

// Here every lane of a warp has a hot cell, so all take the same number of steps.
__global__ void cool_queued(const float* in, float* out, const int* queue, const int* queued) {
  int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place >= *queued) return;
  int i = queue[place];
  out[i] = cool(in[i]);
}

void solve(const float* in, float* out, int* queue, int* queued, int n) {
  int blocks = (n + 255) / 256;
  cudaMemset(queued, 0, sizeof(int));
  cool_or_queue<<<blocks, 256>>>(in, out, queue, queued, n);
  // Launching for the worst case saves fetching the count. The spare warps leave at once.
  cool_queued<<<blocks, 256>>>(in, out, queue, queued);
}
