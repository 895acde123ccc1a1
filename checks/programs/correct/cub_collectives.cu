// CUB at the warp, block and device levels, with partly filled tiles and scratch memory that starts unset.
#include <cstdio>
#include <cub/cub.cuh>
#include <vector>

// Before CUB 2.8 (CUDA 12.9), the raking reduction lacks a __syncwarp, and the simulator reports that race.
const auto RAKING = CUB_VERSION < 200800 ? cub::BLOCK_REDUCE_WARP_REDUCTIONS : cub::BLOCK_REDUCE_RAKING;

const int N = 9001, THREADS = 128, ITEMS = 4, TILE = THREADS * ITEMS, BLOCKS = (N + TILE - 1) / TILE;

__global__ void fill(int *in, unsigned char *bytes, int *offsets) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < N) in[i] = (i * 7919 + 13) % 1009, bytes[i] = i / 5 % 251;
  if (i <= 12) offsets[i] = i == 12 ? N : i * i * i * 5;
}

template <cub::BlockScanAlgorithm Algorithm> __global__ void scan_tiles(const int *in, int *out) {
  using Load = cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, THREADS, Algorithm>;
  using Store = cub::BlockStore<int, THREADS, ITEMS, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Scan::TempStorage scan;
    typename Store::TempStorage store;
  } temp;
  int items[ITEMS], first = blockIdx.x * TILE, valid = min(TILE, N - first);
  Load(temp.load).Load(in + first, items, valid);
  __syncthreads();
  Scan(temp.scan).ExclusiveSum(items, items);
  __syncthreads();
  Store(temp.store).Store(out + first, items, valid);
}

template <cub::BlockReduceAlgorithm Algorithm> __global__ void reduce_tiles(const int *in, int *out) {
  using Reduce = cub::BlockReduce<int, 100, Algorithm>;
  __shared__ typename Reduce::TempStorage temp;
  int value, valid = 100 - blockIdx.x * 7;
  if (threadIdx.x < valid) value = in[blockIdx.x * 100 + threadIdx.x];
  int sum = Reduce(temp).Sum(value, valid);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void sort_tiles(const int *in, int *out) {
  using Radix = cub::BlockRadixSort<int, THREADS, ITEMS, int>;
  using Merge = cub::BlockMergeSort<int, THREADS, ITEMS>;
  using Heads = cub::BlockDiscontinuity<int, THREADS>;
  using Histogram = cub::BlockHistogram<int, THREADS, ITEMS, 64>;
  __shared__ Radix::TempStorage radix;
  __shared__ Merge::TempStorage merge;
  __shared__ Heads::TempStorage heads;
  __shared__ Histogram::TempStorage histogram;
  __shared__ int bins[64];
  int keys[ITEMS], values[ITEMS], flags[ITEMS], first = blockIdx.x * TILE + threadIdx.x * ITEMS;
  for (int k = 0; k < ITEMS; k++) keys[k] = in[first + k], values[k] = keys[k] * 3 % 64;
  Radix(radix).SortDescending(keys, values);
  Heads(heads).FlagHeads(flags, keys, [](int a, int b) { return a != b; });
  Merge(merge).Sort(keys, [](int a, int b) { return a < b; });
  Histogram(histogram).Histogram(values, bins);
  __syncthreads();
  for (int k = 0; k < ITEMS; k++) out[first + k] = keys[k] + flags[k] + bins[threadIdx.x % 64];
}

template <int Width> __global__ void small_warps(const int *in, int *out) {
  using Reduce = cub::WarpReduce<int, Width>;
  using Scan = cub::WarpScan<int, Width>;
  __shared__ typename Reduce::TempStorage reduce[32];
  __shared__ typename Scan::TempStorage scan[32];
  int i = blockIdx.x * blockDim.x + threadIdx.x, group = threadIdx.x / Width, prefix;
  Scan(scan[group]).InclusiveSum(in[i], prefix);
  int sum = Reduce(reduce[group]).Sum(in[i]);
  out[i] = threadIdx.x % Width ? prefix : sum;
}

void show(const char *name, const int *device, int count) {
  std::vector<int> values(count);
  cudaMemcpy(values.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost);
  unsigned check = 0;
  for (int value : values) check = check * 31 + value;
  printf("%s %d %u\n", name, count, check);
}

template <class Call> void with_scratch(Call call) {
  size_t bytes = 0;
  void *scratch;
  call(nullptr, bytes);
  cudaMalloc(&scratch, bytes);
  call(scratch, bytes);
  cudaFree(scratch);
}

int *fresh(int count) {
  int *buffer;
  cudaMalloc(&buffer, count * sizeof(int));
  return buffer;
}

int read(const int *device) {
  int value;
  cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

#define DEVICE(function, ...) with_scratch([&](void *p, size_t &n) { cub::function(p, n, __VA_ARGS__); })

int main() {
  int *in = fresh(N), *offsets = fresh(13), *count = fresh(1), *out, *more;
  auto *bytes = (unsigned char *)fresh(N / 4 + 1);
  fill<<<(N + 255) / 256, 256>>>(in, bytes, offsets);
  scan_tiles<cub::BLOCK_SCAN_RAKING><<<BLOCKS, THREADS>>>(in, out = fresh(N));
  show("raking scan", out, N);
  scan_tiles<cub::BLOCK_SCAN_WARP_SCANS><<<BLOCKS, THREADS>>>(in, out = fresh(N));
  show("warp scans", out, N);
  reduce_tiles<RAKING><<<14, 100>>>(in, out = fresh(14));
  show("raking reduce", out, 14);
  reduce_tiles<cub::BLOCK_REDUCE_WARP_REDUCTIONS><<<14, 100>>>(in, out = fresh(14));
  show("warp reductions", out, 14);
  sort_tiles<<<3, THREADS>>>(in, out = fresh(N));
  show("block sorts", out, 3 * TILE);
  small_warps<8><<<2, 64>>>(in, out = fresh(128));
  show("warps of 8", out, 128);
  small_warps<7><<<2, 7>>>(in, out = fresh(14));
  show("warps of 7", out, 14);

  out = fresh(256);
  DEVICE(DeviceHistogram::HistogramEven, bytes, out, 257, 0, 256, N);
  show("histogram", out, 256);
  out = fresh(N), more = fresh(N);
  DEVICE(DeviceRunLengthEncode::Encode, bytes, (unsigned char *)more, out, count, N);
  show("runs", out, read(count));
  out = fresh(12);
  DEVICE(DeviceSegmentedReduce::Sum, in, out, 12, offsets, offsets + 1);
  show("segment sums", out, 12);
  out = fresh(N);
  DEVICE(DeviceSegmentedRadixSort::SortKeys, in, out, N, 12, offsets, offsets + 1);
  show("segment sorts", out, N);
  out = fresh(N);
  DEVICE(DeviceSelect::Flagged, in, bytes, out, count, N);
  show("flagged", out, read(count));
  out = fresh(N), more = fresh(N);
  DEVICE(DeviceRadixSort::SortPairs, bytes, (unsigned char *)more, in, out, N);
  show("pairs", out, N);
  out = fresh(N);
  DEVICE(DeviceScan::InclusiveSum, in, out, N);
  show("sums", out, N);
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
}
