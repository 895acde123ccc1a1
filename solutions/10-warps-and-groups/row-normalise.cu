#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

constexpr int THREADS = 256;
constexpr int TILE = 8;  // eight floats fill a sector, and short rows leave few lanes idle
constexpr int ROWS_PER_BLOCK = THREADS / TILE;

__global__ void normalise(const float* in, float* out, int rows, int cols) {
  auto tile = cg::tiled_partition<TILE>(cg::this_thread_block());
  int row = blockIdx.x * ROWS_PER_BLOCK + tile.meta_group_rank();
  if (row >= rows) return;  // a whole tile leaves, and no other tile waits for it
  const float* from = in + size_t(row) * cols;
  float* to = out + size_t(row) * cols;

  float squares = 0;
  for (int col = tile.thread_rank(); col < cols; col += TILE) squares += from[col] * from[col];
  float scale = rsqrtf(cg::reduce(tile, squares, cg::plus<float>()));
  // The row was read a moment ago, so this second read finds it in the cache.
  for (int col = tile.thread_rank(); col < cols; col += TILE) to[col] = from[col] * scale;
}

void solve(const float* in, float* out, int rows, int cols) {
  normalise<<<(rows + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK, THREADS>>>(in, out, rows, cols);
}
