#include <cub/block/block_scan.cuh>

constexpr int THREADS = 256;

__global__ void scan_pages(const int* in, int* out, int n) {
  using Scan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  int i = blockIdx.x * THREADS + threadIdx.x;
  int sum;
  Scan(storage).InclusiveSum(i < n ? in[i] : 0, sum);
  if (i < n) out[i] = sum;
}

void solve(const int* in, int* out, int n) {
  scan_pages<<<(n + THREADS - 1) / THREADS, THREADS>>>(in, out, n);
}
