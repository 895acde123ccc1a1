#include <algorithm>
#include <utility>

void solve(float* plate, float* spare, int rows, int cols, int sweeps) {
  std::copy_n(plate, rows * cols, spare);  // for the edges, which never change
  for (int done = 0; done < sweeps; done++) {
    for (int row = 1; row < rows - 1; row++) {
      for (int i = row * cols + 1; i < (row + 1) * cols - 1; i++)
        spare[i] = 0.25f * (plate[i - cols] + plate[i + cols] + plate[i - 1] + plate[i + 1]);
    }
    std::swap(plate, spare);
  }
}
