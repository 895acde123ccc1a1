#include <algorithm>
#include <cstddef>

// Tiles help a CPU too: both the rows read and the rows written stay in its cache.
void solve(const float* in, float* out, int rows, int cols) {
  constexpr int TILE = 16;
  for (int top = 0; top < rows; top += TILE)
    for (int left = 0; left < cols; left += TILE)
      for (int c = left; c < std::min(left + TILE, cols); c++)
        for (int r = top; r < std::min(top + TILE, rows); r++)
          out[std::size_t(c) * rows + r] = in[std::size_t(r) * cols + c];
}
