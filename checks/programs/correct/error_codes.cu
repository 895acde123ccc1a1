// Calls that a correct program may see fail, because it probes or handles the failure.
#include <cstdio>

#define SHOW(call) show(#call, call)

static void show(const char *call, cudaError_t error) {
  printf("%s: %s, then %s\n", call, cudaGetErrorName(error), cudaGetErrorName(cudaGetLastError()));
}

__global__ void __launch_bounds__(128) bounded(int *out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[127 - threadIdx.x];
}

static void devices() {
  int value;
  size_t size;
  cudaDeviceProp properties;
  SHOW(cudaSetDevice(99));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDeviceProperties(&properties, 99));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceGetLimit(&size, (cudaLimit)99));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  cudaDeviceGetLimit(&size, cudaLimitStackSize);
  printf("stack %zu\n", size);
  cudaGetDeviceProperties(&properties, 0);
  printf("warp %d, threads %d (%d %d %d), grid %d %d %d, shared %zu, constant %zu, registers %d\n",
         properties.warpSize, properties.maxThreadsPerBlock, properties.maxThreadsDim[0],
         properties.maxThreadsDim[1], properties.maxThreadsDim[2], properties.maxGridSize[0],
         properties.maxGridSize[1], properties.maxGridSize[2], properties.sharedMemPerBlock,
         properties.totalConstMem, properties.regsPerBlock);
  printf("managed %d %d, cooperative %d, unified %d, pools %d, resident %d %d, shared %zu %zu %zu\n",
         properties.managedMemory, properties.concurrentManagedAccess, properties.cooperativeLaunch,
         properties.unifiedAddressing, properties.memoryPoolsSupported, properties.maxThreadsPerMultiProcessor,
         properties.maxBlocksPerMultiProcessor, properties.sharedMemPerBlockOptin,
         properties.sharedMemPerMultiprocessor, properties.reservedSharedMemPerBlock);
}

static void kernels() {
  cudaFuncAttributes attributes;
  SHOW(cudaFuncGetAttributes(&attributes, bounded));
  printf("threads %d, shared %zu + %d, carveout %d\n", attributes.maxThreadsPerBlock, attributes.sharedSizeBytes,
         attributes.maxDynamicSharedSizeBytes, attributes.preferredShmemCarveout);
  SHOW(cudaFuncGetAttributes(&attributes, (const void *)show));
  SHOW(cudaFuncGetAttributes(&attributes, (const void *)nullptr));
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  int blocks = -1;
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 0, 0));
  for (int threads : {1, 33, 128, 256, 2048})
    for (size_t shared : {0, 10000, 47000, 60000}) {
      cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, threads, shared);
      printf("%d threads and %zu bytes: %d blocks, %s\n", threads, shared, blocks, cudaGetErrorName(error));
    }
  cudaGetLastError();
}

static void show_pointer(const char *name, const void *pointer) {
  cudaPointerAttributes found;
  cudaError_t error = cudaPointerGetAttributes(&found, pointer);
  printf("%s: %s, type %d, device %d, pointers %d %d\n", name, cudaGetErrorName(error), found.type, found.device,
         found.devicePointer == pointer, found.hostPointer == pointer);
}

static void memory() {
  char *device, *managed, *pinned, *alias;
  static char plain[8192];
  SHOW(cudaMalloc(&device, size_t(1) << 50));
  SHOW(cudaMalloc(&device, size_t(-4)));
  SHOW(cudaMalloc(&device, 0));
  SHOW(cudaMallocManaged(&managed, 0));
  SHOW(cudaMallocHost(&pinned, 0));
  printf("null %d %d %d\n", !device, !managed, !pinned);
  SHOW(cudaFree(nullptr));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMallocManaged(&managed, 64, 0));
  SHOW(cudaHostAlloc(&pinned, 64, 99));
  cudaMalloc(&device, 100);
  cudaMallocManaged(&managed, 100);
  cudaMallocHost(&pinned, 100);
  show_pointer("device", device + 5);
  show_pointer("managed", managed + 5);
  show_pointer("pinned", pinned + 5);
  show_pointer("plain", plain + 5);
  SHOW(cudaHostGetDevicePointer(&alias, plain, 0));
  SHOW(cudaHostRegister(plain, sizeof plain, 0));
  SHOW(cudaHostRegister(plain + 64, 64, 0));
  show_pointer("registered", plain + 5);
  SHOW(cudaHostUnregister(plain));
  cudaFree(device);
  cudaFree(managed);
  cudaFreeHost(pinned);
  show_pointer("freed", device);
}

static void streams() {
  cudaStream_t stream;
  cudaEvent_t event;
  SHOW(cudaStreamCreateWithFlags(&stream, 99));
  SHOW(cudaEventCreateWithFlags(&event, 99));
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaStreamWaitEvent(stream, event));
  cudaSetDevice(99);
  cudaStreamSynchronize(stream);
  printf("an error outlasts later calls: %s\n", cudaGetErrorName(cudaPeekAtLastError()));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaPeekAtLastError());
  cudaEventDestroy(event);
  cudaStreamDestroy(stream);
}

int main() {
  devices();
  kernels();
  memory();
  streams();
  for (int code : {0, 1, 2, 3, 4, 9, 12, 13, 16, 17, 21, 35, 52, 98, 100, 101, 209, 215, 400, 401, 600, 700, 701, 702,
                   710, 712, 713, 714, 715, 716, 719, 720, 800, 801, 900, 901, 902, 903, 904, 905, 906, 907, 910, 999, 4321})
    printf("%d %s: %s\n", code, cudaGetErrorName((cudaError_t)code), cudaGetErrorString((cudaError_t)code));
}
