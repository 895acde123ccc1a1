#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <utility>

// The edges keep their temperature, and every other cell takes the mean of its four neighbours.
void step(const float* from, float* to, int side) {
  // Queued work runs in order, so each step sees the last one's result with no wait between.
  auto policy = thrust::cuda::par_nosync;
  thrust::tabulate(policy, to, to + side * side, [=] __host__ __device__ (int i) {
    int row = i / side, col = i % side;
    if (row == 0 || col == 0 || row == side - 1 || col == side - 1) return from[i];
    return 0.25f * (from[i - side] + from[i + side] + from[i - 1] + from[i + 1]);
  });
}

float solve(float* plate, float* spare, int side, int steps) {
  for (int done = 0; done < steps; done++) {
    step(plate, spare, side);
    std::swap(plate, spare);
  }
  cudaDeviceSynchronize();  // the CPU is about to read what the last step writes
  return plate[side / 2 * side + side / 2];
}
