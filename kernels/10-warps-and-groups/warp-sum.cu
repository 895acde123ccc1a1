constexpr int THREADS = 256;

__global__ void sum_batches(const float* values, float* sums, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = threadIdx.x % 32;

  // TODO: each batch is one warp. Add it up with shuffles: no shared memory, and no barriers.
  __shared__ float partial[THREADS];
  partial[threadIdx.x] = i < n ? values[i] : 0;
  for (int distance = 16; distance > 0; distance /= 2) {
    __syncthreads();
    if (lane < distance) partial[threadIdx.x] += partial[threadIdx.x + distance];
  }
  if (lane == 0 && i < n) sums[i / 32] = partial[threadIdx.x];
}

void solve(const float* values, float* sums, int n) {
  sum_batches<<<(n + THREADS - 1) / THREADS, THREADS>>>(values, sums, n);
}
