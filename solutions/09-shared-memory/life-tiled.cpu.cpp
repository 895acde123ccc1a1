#include <vector>

// Summing each column of three first leaves loops with no tests in them.
void solve(const unsigned char* cells, unsigned char* next, int rows, int cols) {
  std::vector<unsigned char> dead(cols), sums(cols + 2);
  for (int row = 0; row < rows; row++) {
    const unsigned char* here = cells + row * cols;
    const unsigned char* above = row > 0 ? here - cols : dead.data();
    const unsigned char* below = row + 1 < rows ? here + cols : dead.data();
    for (int c = 0; c < cols; c++) sums[c + 1] = above[c] + here[c] + below[c];
    for (int c = 0; c < cols; c++) {
      int neighbours = sums[c] + sums[c + 1] + sums[c + 2] - here[c];
      next[row * cols + c] = (neighbours == 3) | ((neighbours == 2) & here[c]);
    }
  }
}
