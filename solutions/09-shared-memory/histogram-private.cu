constexpr int BINS = 256;
constexpr int THREADS = 512;

__device__ void count_four(unsigned* bins, unsigned word) {
  for (int shift = 0; shift < 32; shift += 8) atomicAdd(&bins[(word >> shift) & 255], 1);
}

__global__ void tally(const unsigned char* bytes, unsigned* counts, int n) {
  __shared__ unsigned bins[BINS];
  for (int b = threadIdx.x; b < BINS; b += THREADS) bins[b] = 0;
  __syncthreads();  // all zeroed

  // Sixteen bytes a load: with one, too few would be in flight to keep the memory busy.
  const uint4* chunks = reinterpret_cast<const uint4*>(bytes);
  int me = blockIdx.x * THREADS + threadIdx.x;
  for (int i = me; i < n / 16; i += gridDim.x * THREADS) {
    uint4 chunk = chunks[i];
    count_four(bins, chunk.x);
    count_four(bins, chunk.y);
    count_four(bins, chunk.z);
    count_four(bins, chunk.w);
  }
  if (me < n % 16) atomicAdd(&bins[bytes[n - 1 - me]], 1);  // the tail
  __syncthreads();  // all counted

  for (int b = threadIdx.x; b < BINS; b += THREADS) atomicAdd(&counts[b], bins[b]);
}

void solve(const unsigned char* bytes, unsigned* counts, int n) {
  // Just the blocks that can be resident: any more would only add to the merging.
  int multiprocessors, blocks_each;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, tally, THREADS, 0);
  cudaMemset(counts, 0, BINS * sizeof(unsigned));
  tally<<<multiprocessors * blocks_each, THREADS>>>(bytes, counts, n);
}
