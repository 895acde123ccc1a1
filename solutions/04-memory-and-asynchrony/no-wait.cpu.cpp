#include <algorithm>

float solve(float* plate, float* spare, int side, int steps) {
  std::copy(plate, plate + side * side, spare);  // for the edges, which never change
  for (int done = 0; done < steps; done++) {
    for (int row = 1; row < side - 1; row++)
      for (int i = row * side + 1; i < (row + 1) * side - 1; i++)
        spare[i] = 0.25f * (plate[i - side] + plate[i + side] + plate[i - 1] + plate[i + 1]);
    std::swap(plate, spare);
  }
  return plate[side / 2 * side + side / 2];
}
