// A store through a pointer to char may change anything, also the image's own fields. So the
// compiler reads those again in every iteration, and cannot know how long the loop is.
//
// aliasing slow: gcc -O3 -march=haswell
// aliasing fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 4096 };
static unsigned char pixels[size];

struct Image {
  unsigned char* pixels;
  int count;
};

KERNEL void brighten(struct Image* image) {
#ifdef FIXED
  struct Image copy = *image;
  image = &copy;
#endif
  for (int i = 0; i < image->count; ++i) image->pixels[i] += 3;
}

int main(int argc, char** argv) {
  struct Image image = {pixels, size};
  for (long left = repeats(argc, argv, 3e5); left > 0; --left) brighten(&image);
  return print(pixels[1]);
}
