// The CPU polls flags that a running kernel raises, and reads the data behind them without any other wait.
#include <cstdio>
#include <cuda/atomic>

__global__ void with_fence(int *data, volatile int *flag) {
  *data = 41;
  __threadfence_system();
  *flag = 1;
}

__global__ void with_release(int *data, int *flag) {
  *data = 42;
  cuda::atomic_ref<int>(*flag).store(1, cuda::memory_order_release);
}

int main() {
  int *pinned;
  cudaMallocHost(&pinned, 4 * sizeof(int));
  pinned[1] = pinned[3] = 0;
  with_fence<<<1, 1>>>(pinned, pinned + 1);
  while (!*(volatile int *)(pinned + 1)) {}
  printf("%d\n", *(volatile int *)pinned);
  with_release<<<1, 1>>>(pinned + 2, pinned + 3);
  while (!cuda::atomic_ref<int>(pinned[3]).load(cuda::memory_order_acquire)) {}
  printf("%d\n", pinned[2]);
  return cudaDeviceSynchronize();
}
