// expect: stream-order 13
// One pinned buffer is refilled while the copy of its previous contents may still be under way.
#include <cstdio>

int main() {
  const int chunk = 300, chunks = 4;
  int *staging, *device, first;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&staging, chunk * sizeof(int));
  cudaMalloc(&device, chunks * chunk * sizeof(int));
  for (int c = 0; c < chunks; c++) {
    for (int i = 0; i < chunk; i++) staging[i] = c;
    cudaMemcpyAsync(device + c * chunk, staging, chunk * sizeof(int), cudaMemcpyHostToDevice, stream);
  }
  cudaMemcpy(&first, device, sizeof first, cudaMemcpyDeviceToHost);
  printf("got %d, expected 0\n", first);
}
