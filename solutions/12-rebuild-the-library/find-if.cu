#include <algorithm>
#include <cuda/atomic>

constexpr int THREADS = 256;
constexpr int ITEMS = 8;  // loads in flight for each thread, between two looks at `best`
constexpr int TILE = THREADS * ITEMS;

__global__ void search(const float* values, int n, float limit, unsigned* best) {
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> earliest(*best);
  // The grid moves through the array as one front, so little is read beyond the first match.
  for (int start = blockIdx.x * TILE; start < n; start += gridDim.x * TILE) {
    // One thread looks for all: that spares `best` a crowd, and the block leaves as one.
    bool beaten = threadIdx.x == 0 && earliest.load(cuda::memory_order_relaxed) < start;
    if (__syncthreads_or(beaten)) return;

    // No load depends on a comparison, so they all set off together.
    float items[ITEMS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      int i = start + k * THREADS + threadIdx.x;
      items[k] = i < n ? values[i] : limit;
    }
    int found = n;
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
      if (items[k] > limit) found = min(found, start + k * THREADS + int(threadIdx.x));

    // Matches may be everywhere, so a warp agrees on one before it reports.
    if (__any_sync(0xffffffff, found < n)) {
      for (int step = 16; step > 0; step /= 2)
        found = min(found, __shfl_xor_sync(0xffffffff, found, step));
      if (threadIdx.x % 32 == 0) earliest.fetch_min(found, cuda::memory_order_relaxed);
    }
  }
}

int solve(const float* values, int n, float limit, unsigned* best) {
  int device, multiprocessors, resident;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, search, THREADS, 0);
  // A block that had to queue would hold up its early tiles until another had finished.
  int blocks = std::min(multiprocessors * resident, (n + TILE - 1) / TILE);

  cudaMemsetAsync(best, 0xff, sizeof *best);  // the largest unsigned: nothing found yet
  search<<<blocks, THREADS>>>(values, n, limit, best);
  unsigned first;
  cudaMemcpy(&first, best, sizeof first, cudaMemcpyDeviceToHost);
  return std::min(first, unsigned(n));
}
