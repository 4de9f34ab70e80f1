// Kernels whose behaviour in a cache is known from arithmetic: `textbook KERNEL SIZE REPEATS`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa))

struct body {
  double x, y, z, vx, vy, vz, mass, charge;
};

KERNEL void naive(long n, double* restrict c, const double* a, const double* b) {
  for (long i = 0; i < n; ++i)
    for (long j = 0; j < n; ++j)
      for (long k = 0; k < n; ++k) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void interchanged(long n, double* restrict c, const double* a, const double* b) {
  for (long i = 0; i < n; ++i)
    for (long k = 0; k < n; ++k)
      for (long j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL double of_structures(long n, const struct body* bodies) {
  double sum = 0;
  for (long i = 0; i < n; ++i) sum += bodies[i].mass;
  return sum;
}

KERNEL double of_arrays(long n, const double* masses) {
  double sum = 0;
  for (long i = 0; i < n; ++i) sum += masses[i];
  return sum;
}

KERNEL void triad(long n, double* restrict a, const double* b, const double* c) {
  for (long i = 0; i < n; ++i) a[i] = b[i] + 0.5 * c[i];
}

KERNEL void stencil(long n, double* restrict out, const double* in) {
  for (long y = 1; y < n - 1; ++y)
    for (long i = y * n + 1; i < y * n + n - 1; ++i)
      out[i] = 0.25 * (in[i - n] + in[i - 1] + in[i + 1] + in[i + n]);
}

KERNEL void triangle(long n, double* matrix) {
  for (long row = 0; row < n; ++row)
    for (long column = 0; column < row + 3; ++column) matrix[row * n + column] += 1;  // @triangle
}

// The first three quarters are in order, and the rest are scattered.
KERNEL double mixed(long n, const double* values) {
  double sum = 0;
  for (long i = 0; i < n; ++i) sum += values[i < n / 4 * 3 ? i : i * i % n];
  return sum;
}

static double* doubles(long count) {
  double* values = aligned_alloc(64, count * sizeof(double));
  memset(values, 0, count * sizeof(double));
  return values;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const char* kernel = argv[1];
  const long n = atol(argv[2]);
  const int is_flat = !strcmp(kernel, "triad") || !strcmp(kernel, "layouts");
  const long count = is_flat ? n : n * (n + 8);
  double* a = doubles(strcmp(kernel, "layouts") ? count : 8 * count);
  double* b = doubles(count);
  double* c = doubles(count);
  double sum = 0;
  for (long repeat = atol(argv[3]); repeat > 0; --repeat) {
    if (!strcmp(kernel, "matrices")) naive(n, c, a, b), interchanged(n, c, a, b);
    if (!strcmp(kernel, "layouts")) sum += of_structures(n, (struct body*)a) + of_arrays(n, b);
    if (!strcmp(kernel, "triad")) triad(n, a, b, c);
    if (!strcmp(kernel, "stencil")) stencil(n, a, b);
    if (!strcmp(kernel, "shapes")) triangle(n, a), sum += mixed(n * n, b);
  }
  printf("%g\n", sum);
  return 0;
}
