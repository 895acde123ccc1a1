#include <cub/device/device_for.cuh>
#include <utility>

// The edges keep their temperature, and every other cell takes the mean of its four neighbours.
void step(const float* from, float* to, int side, cudaStream_t stream) {
  auto update = [=] __device__ (int i) {
    int row = i / side, col = i % side;
    bool edge = row == 0 || col == 0 || row == side - 1 || col == side - 1;
    to[i] = edge ? from[i] : 0.25f * (from[i - side] + from[i + side] + from[i - 1] + from[i + 1]);
  };
  cub::DeviceFor::Bulk(side * side, update, stream);
}

// Even, so that each replay leaves the newest temperatures where the next one looks for them.
constexpr int BATCH = 20;

float solve(float* plate, float* spare, int side, int steps) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  // Nothing runs here. Each step is noted down, with the pointers that it has at this moment.
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int noted = 0; noted < BATCH; noted++) {
    step(plate, spare, side, stream);
    std::swap(plate, spare);
  }
  cudaStreamEndCapture(stream, &graph);

  // The costly part, so it is done once.
  cudaGraphExec_t batch;
  cudaGraphInstantiate(&batch, graph);

  for (int done = 0; done < steps; done += BATCH) cudaGraphLaunch(batch, stream);

  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(batch);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  return plate[side / 2 * side + side / 2];
}
