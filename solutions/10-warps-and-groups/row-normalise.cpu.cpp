#include <cmath>

void solve(const float* in, float* out, int rows, int cols) {
  for (int row = 0; row < rows; row++, in += cols, out += cols) {
    float squares = 0;
    for (int col = 0; col < cols; col++) squares += in[col] * in[col];
    float scale = 1 / std::sqrt(squares);
    for (int col = 0; col < cols; col++) out[col] = in[col] * scale;
  }
}
