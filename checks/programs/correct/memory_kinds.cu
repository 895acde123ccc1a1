// Variables, pitched and 3D memory, mapped and registered memory, pools, and hints for managed memory.
#include <cstdio>
#include <cstdlib>
#include <vector>

__constant__ int weights[4];
__device__ int launches = 10;
__device__ int unused[4];
__managed__ int total = 5;
namespace inner { __managed__ int squares[8]; }

__global__ void weigh(int *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) launches++;
  if (i < 8) inner::squares[i] += i * i;
  if (i < n) atomicAdd(&total, data[i] *= weights[i % 4]);
}

__global__ void number_cells(cudaPitchedPtr cells) {
  char *row = (char *)cells.ptr + (blockIdx.x * cells.ysize + threadIdx.y) * cells.pitch;
  ((int *)row)[threadIdx.x] += 100 * blockIdx.x + 10 * threadIdx.y + threadIdx.x;
}

__global__ void triple(int *data, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] *= 3;
}

static unsigned checksum(const int *data, size_t n) {
  unsigned sum = 0;
  for (size_t i = 0; i < n; i++) sum = sum * 31 + data[i];
  return sum;
}

static void variables() {
  int given[4] = {1, 2, 3, 4}, seven = 7, count, *data, *address;
  cudaMallocManaged(&data, 50 * sizeof(int));
  for (int i = 0; i < 50; i++) data[i] = i;
  inner::squares[3] = 1000;
  cudaMemcpyToSymbol(weights, given, sizeof given);
  cudaMemcpyToSymbolAsync(weights, &seven, sizeof seven, 2 * sizeof(int));
  cudaMemcpyToSymbol(unused, given, sizeof given);
  weigh<<<2, 32>>>(data, 50);
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  printf("launches %d total %d square %d data %u\n", count, total, inner::squares[3], checksum(data, 50));
  size_t size;
  cudaGetSymbolSize(&size, weights);
  cudaGetSymbolAddress((void **)&address, unused);
  cudaMemcpy(&count, address + 3, sizeof count, cudaMemcpyDefault);
  cudaMemcpyToSymbol(total, &seven, sizeof seven);
  cudaDeviceSynchronize();
  printf("size %zu unused %d total %d\n", size, count, total);
  cudaFree(data);
}

static void boxes() {
  int box[3][4][5] = {}, corner[2][3];
  cudaPitchedPtr cells;
  cudaExtent extent = make_cudaExtent(sizeof box[0][0], 4, 3);
  cudaMalloc3D(&cells, extent);
  cudaMemset3D(cells, 0, extent);
  cudaMemset2D((char *)cells.ptr + cells.pitch + 4, cells.pitch, 1, 1, 2);
  number_cells<<<3, dim3(5, 4)>>>(cells);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = cells;
  copy.srcPos = make_cudaPos(4, 1, 1);
  copy.dstPtr = make_cudaPitchedPtr(box, sizeof box[0][0], 5, 4);
  copy.dstPos = make_cudaPos(8, 0, 0);
  copy.extent = make_cudaExtent(12, 3, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&copy);
  cudaMemcpy2D(corner, sizeof corner[0], cells.ptr, cells.pitch, sizeof corner[0], 2, cudaMemcpyDefault);
  printf("pitch %zu box %u corner %d %d\n", cells.pitch, checksum(&box[0][0][0], 60), corner[1][1], corner[1][2]);
  cudaFree(cells.ptr);
}

static void host_memory() {
  const int n = 5000;
  int *mapped, *alias;
  cudaHostAlloc(&mapped, n * sizeof(int), cudaHostAllocMapped);
  std::vector<int> plain(n);
  for (int i = 0; i < n; i++) mapped[i] = plain[i] = i;
  cudaHostGetDevicePointer(&alias, mapped, 0);
  triple<<<1, 128>>>(alias, n);
  cudaHostRegister(plain.data(), n * sizeof(int), cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&alias, plain.data(), 0);
  triple<<<1, 128>>>(alias, n / 2);
  triple<<<1, 128>>>(alias, n / 2);
  plain[n / 2] = -1;
  cudaDeviceSynchronize();
  cudaHostUnregister(plain.data());
  printf("mapped %u registered %u\n", checksum(mapped, n), checksum(plain.data(), n));
  cudaFreeHost(mapped);
}

static void pools_and_hints() {
  const int n = 3000;
  int *managed, *scratch;
  cudaStream_t stream;
  cudaMemPool_t pool;
  unsigned long long keep = 1 << 20, used;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);
  cudaMallocManaged(&managed, n * sizeof(int));
  for (int i = 0; i < n; i++) managed[i] = n - i;
#if CUDART_VERSION >= 13000
  cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, cpu = {cudaMemLocationTypeHost, 0};
#define PREFETCH(place) cudaMemPrefetchAsync(managed, n * sizeof(int), place, 0, stream)
#else
  int gpu = 0, cpu = cudaCpuDeviceId;
#define PREFETCH(place) cudaMemPrefetchAsync(managed, n * sizeof(int), place, stream)
#endif
  cudaMemAdvise(managed, n * sizeof(int), cudaMemAdviseSetPreferredLocation, gpu);
  PREFETCH(gpu);
  for (int round = 0; round < 2; round++) {
    cudaMallocAsync(&scratch, n * sizeof(int), stream);
    cudaMemcpyAsync(scratch, managed, n * sizeof(int), cudaMemcpyDefault, stream);
    triple<<<1, 64, 0, stream>>>(scratch, n);
    cudaMemcpyAsync(managed, scratch, n * sizeof(int), cudaMemcpyDefault, stream);
    cudaFreeAsync(scratch, stream);
  }
  PREFETCH(cpu);
  cudaStreamSynchronize(stream);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
  printf("managed %u, still used %llu\n", checksum(managed, n), used);
  cudaFree(managed);
  cudaStreamDestroy(stream);
}

int main() {
  variables();
  boxes();
  host_memory();
  pools_and_hints();
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  return cudaDeviceReset();
}
