// A loop stores bytes, which might be its own bounds. The twin has those in local variables.
//
// limit: throughput
// rule: aliasing
// slow: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

#include <vector>

struct Image {
  std::vector<uint8_t> pixels = std::vector<uint8_t>(16'000, 7);
  int size = 16'000;
  uint8_t offset = 3;
};

KERNEL void brighten(Image& image) {
#ifdef FIXED
  uint8_t* const pixels = image.pixels.data();
  const uint8_t offset = image.offset;
  for (int i = 0, size = image.size; i < size; ++i) pixels[i] = (pixels[i] ^ 5) + offset;
#else
  for (int i = 0; i < image.size; ++i) image.pixels[i] = (image.pixels[i] ^ 5) + image.offset;
#endif
}

int main() {
  Image image;
  for (int left = 60'001; left > 0; --left) brighten(image);
  return print(image.pixels[9]);
}
