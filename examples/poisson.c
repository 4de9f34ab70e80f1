// The potential of some clouds of charge in a grounded square, by conjugate gradients.
//
// There is something to find in each view: `deposit` is bound by arithmetic and the solver's loops
// by memory, and `dot` and `update` are called from several places.
#include <math.h>
#include <stdio.h>

// Not inlined or cloned, as if from a library: one loop then has several calling contexts.
#define ONE_COPY __attribute__((noipa))

enum { side = 768, points = side * side, clouds = 400, steps = 1000 };

static double potential[points], residual[points], direction[points], product[points];

// Adds one cloud to `density`, leaving the boundary at zero.
static void deposit(double* density, double x0, double y0, double charge) {
  for (int y = 1; y < side - 1; ++y) {
    for (int x = 1; x < side - 1; ++x) {
      const double spread = 1 + 0.01 * ((x - x0) * (x - x0) + (y - y0) * (y - y0));
      density[y * side + x] += charge / (spread * spread * spread);
    }
  }
}

static void laplacian(double* restrict out, const double* restrict in) {
  for (int y = 1; y < side - 1; ++y) {
    for (int i = y * side + 1; i < (y + 1) * side - 1; ++i) {
      out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - side] - in[i + side];
    }
  }
}

ONE_COPY static double dot(const double* a, const double* b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < points; ++i) sum += a[i] * b[i];
  return sum;
}

// y = a x + b y
ONE_COPY static void update(double* restrict y, double a, const double* restrict x, double b) {
  for (int i = 0; i < points; ++i) y[i] = a * x[i] + b * y[i];
}

// Starts from the charge density in `residual`, and returns by what factor its norm fell.
static double solve(void) {
  const double first = dot(residual, residual);
  double norm = first;
  update(direction, 1, residual, 0);
  for (int step = 0; step < steps; ++step) {
    laplacian(product, direction);
    const double length = norm / dot(direction, product);
    update(potential, length, direction, 1);
    update(residual, -length, product, 1);
    const double next = dot(residual, residual);
    update(direction, 1, residual, next / norm);
    norm = next;
  }
  return sqrt(first / norm);
}

int main(void) {
  for (int i = 0; i < clouds; ++i) {
    const double radius = 0.4 * side * i / clouds;
    deposit(residual, 0.5 * side + radius * cos(i), 0.5 * side + radius * sin(i), i % 2 ? 1 : -1);
  }
  printf("%d steps made the residual %.0f times smaller\n", steps, solve());
  return 0;
}
