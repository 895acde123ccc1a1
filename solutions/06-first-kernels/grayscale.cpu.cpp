#include <cstddef>

void solve(const unsigned char* rgb, unsigned char* grey, int width, int height, size_t pitch) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      const unsigned char* pixel = rgb + y * pitch + 3 * x;
      grey[size_t(y) * width + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) / 256;
    }
}
