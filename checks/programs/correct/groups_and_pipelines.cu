// Cooperative groups of every size, and libcu++'s atomics, barriers, semaphores and pipelines.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;

const int BLOCKS = 6, THREADS = 128, N = BLOCKS * THREADS;
using DeviceRef = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void tiles(const int *in, int *out) {
  __shared__ int swap[THREADS];
  auto block = cg::this_thread_block();
  auto wide = cg::tiled_partition<64>(block);
  auto small = cg::tiled_partition<4>(block);
  int i = blockIdx.x * THREADS + threadIdx.x;
  swap[threadIdx.x] = cg::inclusive_scan(small, in[i]) + small.shfl_down(in[i], 1);
  wide.sync();
  int mine = swap[threadIdx.x ^ 63] + cg::reduce(wide, in[i], cg::greater<int>());
  out[i] = mine + cg::exclusive_scan(wide, in[i]) + (int)cg::reduce(small, (float)in[i], cg::plus<float>());
}

__global__ void uneven_groups(const int *in, int *out) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto alike = cg::labeled_partition(warp, in[i] % 3);
  out[i] = cg::reduce(alike, (float)in[i], cg::plus<float>()) + cg::inclusive_scan(alike, in[i]);
  if (in[i] % 5 == 0) {
    auto active = cg::coalesced_threads();
    out[i] += active.shfl(in[i], 0) + active.size();
  }
}

__global__ void relax(int *a, int *b) {
  auto grid = cg::this_grid();
  int i = grid.thread_rank();
  for (int step = 0; step < 6; step++) {
    b[i] = (a[(i + N - 1) % N] + a[(i + 200) % N]) % 1000;
    grid.sync();
    int *old = a;
    a = b, b = old;
  }
}

// Each block waits for the one after it.
__global__ void pass_back(const int *in, int *out, int *ready) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  bool last = blockIdx.x == BLOCKS - 1;
  if (threadIdx.x == 0 && !last) DeviceRef(ready[blockIdx.x + 1]).wait(0, cuda::memory_order_acquire);
  __syncthreads();
  out[i] = in[i] + (last ? 0 : out[(blockIdx.x + 2) * THREADS - 1 - threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) DeviceRef(ready[blockIdx.x]).store(1, cuda::memory_order_release);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn{1};

__global__ void take_turns(const int *in, int *out, int *largest) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  DeviceRef(*largest).fetch_max(in[i], cuda::memory_order_relaxed);
  if (i % 9) return;
  turn.acquire();
  out[in[i] % 4] += in[i];
  turn.release();
}

__global__ void barrier_phases(const int *in, int *out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ alignas(16) int tile[THREADS];
  auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, THREADS);
  block.sync();
  int sum = 0;
  for (int part = 0; part < BLOCKS; part++) {
    cuda::memcpy_async(block, tile, in + part * THREADS, sizeof tile, barrier);
    barrier.arrive_and_wait();
    sum += tile[(threadIdx.x * 5 + blockIdx.x) % THREADS];
    barrier.wait(barrier.arrive());
  }
  out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

__global__ void two_stages(const int *in, int *out) {
  __shared__ alignas(16) int tile[2][THREADS];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int part = 0, fetched = 0; part < BLOCKS; part++) {
    for (; fetched < BLOCKS && fetched < part + 2; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, tile[fetched % 2], in + fetched * THREADS, cuda::aligned_size_t<16>(sizeof tile[0]), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum += tile[part % 2][THREADS - 1 - threadIdx.x] * (part + blockIdx.x);
    pipe.consumer_release();
  }
  out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

__global__ void copy_groups(const int *in, int *out) {
  __shared__ alignas(16) int tile[2][THREADS], ragged[8];
  auto block = cg::this_thread_block();
  int t = threadIdx.x, sum = 0;
  __pipeline_memcpy_async(&tile[0][t], in + t, 4);
  if (t < 2) __pipeline_memcpy_async(ragged + 4 * t, in + N - 4, 16, t ? 16 : 8);
  __pipeline_commit();
  for (int part = 0; part < BLOCKS; part++) {
    if (part + 1 < BLOCKS) __pipeline_memcpy_async(&tile[(part + 1) % 2][t], in + (part + 1) * THREADS + t, 4);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    sum += tile[part % 2][(t + 33) % THREADS] + ragged[t % 8];
    __syncthreads();
  }
  cg::memcpy_async(block, tile[0], in + blockIdx.x * THREADS, sizeof tile[0]);
  cg::wait(block);
  out[blockIdx.x * THREADS + t] = sum + tile[0][t / 2];
}

int *in, *out, *flags;

void show(const char *name) {
  cudaError_t error = cudaDeviceSynchronize();
  unsigned check = 0;
  for (int i = 0; i < N; i++) check = check * 31 + out[i], out[i] = 0;
  printf("%s %u %s\n", name, check, cudaGetErrorName(error));
}

int main() {
  for (int **buffer : {&in, &out, &flags}) cudaMallocManaged(buffer, N * sizeof(int));
  for (int i = 0; i < N; i++) in[i] = (i * 7919 + 13) % 1009, out[i] = flags[i] = 0;
  tiles<<<BLOCKS, THREADS>>>(in, out);
  show("tiles");
  uneven_groups<<<BLOCKS, THREADS>>>(in, out);
  show("uneven groups");
  pass_back<<<BLOCKS, THREADS>>>(in, out, flags);
  show("pass back");
  take_turns<<<BLOCKS, THREADS>>>(in, out, out + 9);
  show("take turns");
  barrier_phases<<<BLOCKS, THREADS>>>(in, out);
  show("barrier phases");
  two_stages<<<BLOCKS, THREADS>>>(in, out);
  show("two stages");
  copy_groups<<<BLOCKS, THREADS>>>(in, out);
  show("copy groups");
  void *arguments[] = {&in, &out};
  cudaLaunchCooperativeKernel((void *)relax, BLOCKS, THREADS, arguments);
  show("relax");
}
