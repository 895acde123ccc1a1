// Ways of ordering work that must raise no alarm: chunks, events, polling, host functions, threads and graphs.
#include <cstdio>
#include <thread>

const int n = 3000, chunks = 6, chunk = n / chunks;
static int *host, *device;
static cudaStream_t streams[3];

__global__ void affine(int *x, int count, int a, int b, int stride = 1) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) x[i * stride] = a * x[i * stride] + b;
}

__global__ void add_up(const int *x, int count, int *sum) {
  if (threadIdx.x < count) atomicAdd(sum, x[threadIdx.x]);
}

__global__ void greet(int round) { printf("kernel %d\n", round); }

static void launch(cudaStream_t stream, int *x, int count, int a, int b, int stride = 1) {
  affine<<<(count + 127) / 128, 128, 0, stream>>>(x, count, a, b, stride);
}

static void report(const char *name) {
  cudaMemcpy(host, device, n * sizeof(int), cudaMemcpyDeviceToHost);
  unsigned sum = 0;
  for (int i = 0; i < n; i++) sum = sum * 31 + host[i];
  printf("%s %u %s\n", name, sum, cudaGetErrorName(cudaGetLastError()));
}

// The CPU fills and reads one chunk while its neighbours on the same page are in flight.
static void pipeline() {
  cudaEvent_t done[chunks];
  for (int c = 0; c < chunks; c++) {
    cudaStream_t stream = streams[c % 3];
    for (int i = c * chunk; i < (c + 1) * chunk; i++) host[i] = i;
    cudaMemcpyAsync(device + c * chunk, host + c * chunk, chunk * sizeof(int), cudaMemcpyHostToDevice, stream);
    launch(stream, device + c * chunk, chunk, 2, c);
    cudaMemcpyAsync(host + c * chunk, device + c * chunk, chunk * sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaEventCreateWithFlags(&done[c], cudaEventDisableTiming);
    cudaEventRecord(done[c], stream);
  }
  for (int c = 0; c < chunks; c++) {
    if (c % 2) cudaEventSynchronize(done[c]);
    else while (cudaEventQuery(done[c]) == cudaErrorNotReady) {}
    printf("chunk %d: %d to %d\n", c, host[c * chunk], host[(c + 1) * chunk - 1]);
    cudaEventDestroy(done[c]);
  }
  report("pipeline");
}

static void default_stream() {
  launch(streams[0], device, n / 2, 3, 1, 2);
  launch(streams[1], device + 1, n / 2, 5, 2, 2);
  launch(0, device, n, 1, 7);
  launch(streams[2], device, n, 2, 0);
  report("default stream");
  int *sum;
  cudaMallocManaged(&sum, 2 * sizeof(int));
  sum[0] = 0;
  for (int s = 0; s < 3; s++) add_up<<<1, 64, 0, streams[s]>>>(device + s, 50, sum);
  sum[1] = 4;
  for (cudaStream_t stream : streams) while (cudaStreamQuery(stream) != cudaSuccess) {}
  printf("sum %d %d\n", sum[0], sum[1]);
  cudaFree(sum);
}

static void negate_first(void *data) { *(int *)data = -*(int *)data; }

static void host_functions() {
  greet<<<1, 1, 0, streams[0]>>>(1);
  printf("host first\n");
  cudaStreamSynchronize(streams[0]);
  launch(streams[0], device, n, 1, 1);
  cudaMemcpyAsync(host, device, n * sizeof(int), cudaMemcpyDeviceToHost, streams[0]);
  cudaLaunchHostFunc(streams[0], negate_first, host);
  cudaStreamAddCallback(streams[0], [](cudaStream_t, cudaError_t status, void *) { host[1] = status; }, nullptr, 0);
  cudaMemcpyAsync(device, host, n * sizeof(int), cudaMemcpyHostToDevice, streams[0]);
  report("host functions");
}

static void threads() {
  std::thread workers[3];
  for (int t = 0; t < 3; t++)
    workers[t] = std::thread([t] {
      int *mine = host + t * 1000, *theirs = device + t * 1000;
      for (int round = 0; round < 5; round++) {
        launch(cudaStreamPerThread, theirs, 1000, 3, t);
        cudaMemcpyAsync(mine, theirs, 1000 * sizeof(int), cudaMemcpyDeviceToHost, cudaStreamPerThread);
        cudaStreamSynchronize(cudaStreamPerThread);
        mine[0] += mine[999];
        cudaMemcpyAsync(theirs, mine, sizeof(int), cudaMemcpyHostToDevice, cudaStreamPerThread);
      }
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  for (std::thread &worker : workers) worker.join();
  report("threads");
}

static cudaGraph_t capture_diamond(int b) {
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  int *scratch;
  cudaEventCreate(&fork);
  cudaEventCreate(&join);
  cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
  launch(streams[0], device, n, 3, b);
  cudaEventRecord(fork, streams[0]);
  cudaStreamWaitEvent(streams[1], fork);
  launch(streams[0], device, n / 2, 5, 1);
  launch(streams[1], device + n / 2, n / 2, 7, 2);
  cudaEventRecord(join, streams[1]);
  cudaStreamWaitEvent(streams[0], join);
  if (b == 0) {
    cudaMallocAsync(&scratch, 40, streams[0]);
    cudaMemcpyAsync(scratch, device + n - 10, 40, cudaMemcpyDefault, streams[0]);
    cudaMemcpyAsync(device, scratch, 40, cudaMemcpyDefault, streams[0]);
    cudaFreeAsync(scratch, streams[0]);
  }
  cudaStreamEndCapture(streams[0], &graph);
  cudaEventDestroy(fork);
  cudaEventDestroy(join);
  return graph;
}

static void captured_graphs() {
  cudaGraphExec_t step, with_scratch;
  cudaGraphExecUpdateResultInfo info;
  cudaGraph_t first = capture_diamond(1), longer = capture_diamond(0);
  size_t nodes, roots;
  cudaGraphGetNodes(longer, nullptr, &nodes);
  cudaGraphGetRootNodes(longer, nullptr, &roots);
  cudaGraphInstantiate(&step, first, 0);
  cudaGraphInstantiate(&with_scratch, longer, 0);
  cudaGraphDestroy(first);
  cudaGraphLaunch(step, streams[1]);
  cudaGraphLaunch(step, streams[2]);
  cudaError_t same = cudaGraphExecUpdate(step, capture_diamond(9), &info);
  cudaGraphLaunch(step, 0);
  for (int round = 0; round < 2; round++) cudaGraphLaunch(with_scratch, streams[0]);
  cudaError_t different = cudaGraphExecUpdate(step, longer, &info);
  printf("%zu nodes, %zu root, updates %d %d (%d)\n", nodes, roots, same, different, info.result);
  report("captured");
}

static void timing() {
  cudaEvent_t start, stop;
  float milliseconds = 0;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  launch(0, device, n, 1, 1);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  cudaEventElapsedTime(&milliseconds, start, stop);
  puts(milliseconds > 0 ? "time passed" : "time stood still");
}

int main() {
  cudaMallocHost(&host, n * sizeof(int));
  cudaMalloc(&device, n * sizeof(int));
  for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);
  pipeline();
  default_stream();
  host_functions();
  threads();
  captured_graphs();
  timing();
}
