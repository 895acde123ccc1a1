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

float solve(float* plate, float* spare, int side, int steps) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  // TODO: the CPU hands over every step by itself. Capture a batch of steps, and replay it.
  for (int done = 0; done < steps; done++) {
    step(plate, spare, side, stream);
    std::swap(plate, spare);
  }

  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  return plate[side / 2 * side + side / 2];
}
