// Seven-point Jacobi sweeps over a grid whose inner loop has only 18 points.
#include "workload.h"

enum { nx = 20, ny = 96, nz = 96, points = nx * ny * nz };

KERNEL static void sweep(double* restrict out, const double* in, int width, int height, int depth) {
  const int plane = width * height;
  for (int z = 1; z < depth - 1; ++z) {
    for (int y = 1; y < height - 1; ++y) {
      for (int x = 1; x < width - 1; ++x) {
        const int i = z * plane + y * width + x;
        out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] +
                                      in[i - plane] + in[i + plane]);
      }
    }
  }
}

int main(int argc, char** argv) {
  double *a = random_doubles(points), *b = random_doubles(points);
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) {
    sweep(b, a, nx, ny, nz);
    sweep(a, b, nx, ny, nz);
  }
  print_clock("sweep", start);
  print_result(sum_of(a, points));
}
