#include <algorithm>

constexpr int THREADS = 512;
constexpr int LOADS = 4;           // float4s that a thread asks for at once
constexpr int TILE = THREADS * LOADS;
constexpr int MOST_BLOCKS = 4096;  // the length of `partials`

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
  return value;
}

// Thread 0 gets the block's sum.
__device__ float block_sum(float value) {
  __shared__ float warp_sums[THREADS / 32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x < THREADS / 32 ? warp_sums[threadIdx.x] : 0.0f);
}

// Leaves one sum for each block.
__global__ void add_up(const float* values, int n, float* sums) {
  const float4* fours = reinterpret_cast<const float4*>(values);
  float sum = 0.0f;
  for (int i = blockIdx.x * TILE + threadIdx.x; i < n / 4; i += gridDim.x * TILE) {
    // All the loads set off before the first addition has to wait for one.
    float4 batch[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; k++)
      batch[k] = i + k * THREADS < n / 4 ? fours[i + k * THREADS] : float4{};
    for (float4 four : batch) sum += (four.x + four.y) + (four.z + four.w);
  }
  // Up to three values are left over after the last float4.
  if (blockIdx.x == 0 && threadIdx.x < n % 4) sum += values[n - 1 - threadIdx.x];

  sum = block_sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

void solve(const float* values, int n, float* total, float* partials) {
  int device, multiprocessors, resident;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, add_up, THREADS, 0);
  // Fill the card, unless that would leave each thread with next to nothing to add.
  int blocks = std::min({multiprocessors * resident, n / (4 * TILE) + 1, MOST_BLOCKS});

  add_up<<<blocks, THREADS>>>(values, n, partials);
  add_up<<<1, THREADS>>>(partials, blocks, total);
}
