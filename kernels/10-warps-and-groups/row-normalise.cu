#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void normalise(const float* in, float* out, int rows, int cols) {
  // TODO: give each row a tile of threads, which read it side by side.
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  const float* from = in + size_t(row) * cols;
  float* to = out + size_t(row) * cols;

  float squares = 0;
  for (int col = 0; col < cols; col++) squares += from[col] * from[col];
  float scale = rsqrtf(squares);
  for (int col = 0; col < cols; col++) to[col] = from[col] * scale;
}

void solve(const float* in, float* out, int rows, int cols) {
  normalise<<<(rows + 255) / 256, 256>>>(in, out, rows, cols);
}
