// What simulator.sh measures. Each line of output is: name, CPU seconds, peak KiB, device bytes touched.
// CUDALAB_CASE is replaced by the call to make, so that each case has a process of its own.
#include <cstdio>
#include <ctime>
#include <sys/resource.h>

const int TILE = 16;

__global__ void naive(const float *a, const float *b, float *c, int n) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

__global__ void tiled(const float *a, const float *b, float *c, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * TILE + tx, y = blockIdx.y * TILE + ty;
  float sum = 0;
  for (int first = 0; first < n; first += TILE) {
    left[ty][tx] = a[y * n + first + tx];
    right[ty][tx] = b[(first + ty) * n + x];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  c[y * n + x] = sum;
}

// Every element is read by two threads and then written, which is the most that the race checks keep.
template <class T> __global__ void smooth(T *data) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  T sum = data[i] + data[i ^ 1];
  __syncthreads();
  data[i] = sum;
}

// Every block passes on what all the blocks before it did.
__global__ void chain(int *data, volatile int *done) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  while (*done < blockIdx.x) {}
  __threadfence();
  data[i] = blockIdx.x ? data[i - blockDim.x] + 1 : 0;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd((int *)done, 1);
}

template <class T> T *zeros(size_t count) {
  T *buffer;
  cudaMalloc(&buffer, count * sizeof(T));
  cudaMemset(buffer, 0, count * sizeof(T));
  return buffer;
}

template <class Launch> void measure(const char *name, size_t bytes, int repeats, Launch launch) {
  double best = 1e9;
  for (int i = 0; i < repeats; i++) {
    clock_t start = clock();
    launch();
    cudaDeviceSynchronize();
    best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
  }
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("measured %s %.4f %ld %zu\n", name, best, usage.ru_maxrss, bytes);
}

void multiply() {
  const int n = 256;
  float *a = zeros<float>(n * n), *b = zeros<float>(n * n), *c = zeros<float>(n * n);
  dim3 grid(n / TILE, n / TILE), block(TILE, TILE);
  measure("naive", 12 * n * n, 5, [=] { naive<<<grid, block>>>(a, b, c, n); });
  measure("tiled", 12 * n * n, 5, [=] { tiled<<<grid, block>>>(a, b, c, n); });
}

template <class T> void grow(const char *small, const char *large) {
  for (size_t n : {1 << 20, 10 << 20}) {
    T *data = zeros<T>(n);
    measure(n == 1 << 20 ? small : large, n * sizeof(T), 3, [=] { smooth<<<n / 256, 256>>>(data); });
    cudaFree(data);
  }
}

void grow_chain() {
  for (size_t n : {1 << 18, 10 << 18}) {
    int *data = zeros<int>(n);
    measure(n == 1 << 18 ? "chain" : "chain-x10", n * sizeof(int), 3, [=] { chain<<<n / 256, 256>>>(data, zeros<int>(1)); });
    cudaFree(data);
  }
}

void too_long() {
  const int n = 4096;
  naive<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(zeros<float>(n * n), zeros<float>(n * n), zeros<float>(n * n), n);
  cudaDeviceSynchronize();
}

int main() { CUDALAB_CASE; }
