// Loops whose dependences follow from their text. test_verdicts.py says how to read the marks.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test.h"

// These are large enough for a loop that does 512 elements at a time.
#define N 4096
#define M 320

double a[N + 64], b[N + 64], c[N + 64];
float f[N + 64], g[N + 64];
int keys[N], shuffled[N], repeated[N], bins[16], starts[M + 1], values[N + 64];
unsigned char text[N + 64];
double grid[M][M], next[M][M], row[M], work[M], total, last_seen;
unsigned state = 1;
struct Node {
  struct Node* link;
  double value;
} nodes[N];

KEEP void triad(int n) {
  for (int i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];  // @ independent
}
KEEP void in_place(int n) {
  for (int i = 0; i < n; ++i) a[i] = 0.5 * a[i] + b[i];  // @ independent
}
KEEP void stencil(int n) {
  for (int i = 1; i < n; ++i) a[i] = b[i - 1] + b[i] + b[i + 1];  // @ independent
}
KEEP void recurrence(int n) {
  for (int i = 1; i < n; ++i) a[i] = 0.5 * a[i - 1] + b[i];  // @ dependent RAW 1 a lanes=1
}
KEEP void two_back(int n) {
  for (int i = 2; i < n; ++i) a[i] = 0.5 * a[i - 2] + b[i];  // @ dependent RAW 2 a lanes=2
}
KEEP void three_back(int n) {
  for (int i = 3; i < n; ++i) f[i] = 0.5F * f[i - 3] + g[i];  // @ dependent RAW 3 f lanes=3
}
KEEP void eight_back(int n) {
  for (int i = 8; i < n; ++i) f[i] = 0.5F * f[i - 8] + g[i];  // @ dependent RAW 8 f lanes=8
}
KEEP void far_back(int n) {
  for (int i = 37; i < n; ++i) values[i] = values[i - 37] ^ keys[i];  // @ dependent RAW 37 values
}
KEEP void fibonacci(int n) {
  for (int i = 2; i < n; ++i) a[i] = 0.3 * a[i - 1] + 0.4 * a[i - 2];  // @ dependent RAW 1 a
}
KEEP void count_up(int n) {
  for (int i = 1; i < n; ++i) a[i] = a[i - 1] + 1;  // @ dependent RAW 1 a
}
KEEP void count_on(int n) {
  for (int i = 1; i < n; ++i) values[i] = values[i - 1] + 3;  // @ dependent RAW 1 values
}
KEEP void stored_twice(int n) {
  for (int i = 0; i < n; ++i) {  // @ dependent WAW 2 f
    f[i] = g[i] + 1;
    f[i + 2] = g[i] * 2;
  }
}
KEEP void halves(int n) {
  for (int i = 0; i < n; ++i) f[i / 2] = g[i];  // @ dependent WAW 1 f
}
KEEP void previous(int n) {
  double before = 7;
  for (int i = 0; i < n; ++i) {  // @ dependent RAW 1 before parallel_pragma=None
    a[i] = b[i] - before;
    before = b[i] * c[i];
  }
}
KEEP void ahead(int n) {
  for (int i = 0; i < n; ++i) a[i] = a[i + 1] + b[i];  // @ dependent WAR 1 a lanes=any
}
KEEP void five_ahead(int n) {
  for (int i = 0; i < n; ++i) f[i] = f[i + 5] * g[i];  // @ dependent WAR 5 f
}
KEEP void backwards(int n) {
  for (int i = n - 1; i >= 0; --i) a[i] = 0.5 * a[i + 4] + b[i];  // @ dependent RAW 4 a
}
KEEP void even_from_odd(int n) {
  for (int i = 2; i < n; i += 2) a[i] = a[i - 1] + a[i + 1];  // @ independent
}
KEEP void every_second(int n) {
  for (int i = 6; i < n; i += 2) a[i] = 0.5 * a[i - 6] + 1;  // @ dependent RAW 3 a
}
KEEP void bytes(int n) {
  for (int i = 0; i < n; ++i) text[i] = (unsigned char)(text[i] * 3 + 1);  // @ independent
}

KEEP double sum(int n) {
  double s = 0;
  for (int i = 0; i < n; ++i) s += a[i] * b[i];  // @ reduction RAW 1 s operator=+
  return s;
}
KEEP double product(int n) {
  double p = 1;
  for (int i = 0; i < n; ++i) p *= 1 + b[i] / N;  // @ reduction RAW 1 p operator=*
  return p;
}
KEEP float mixed_sum(int n) {
  float s = 0;
  for (int i = 0; i < n; ++i) s += 0.1 * b[i];  // @ reduction RAW 1 s operator=+
  return s;
}
KEEP double largest(int n) {
  double m = -1;
  for (int i = 0; i < n; ++i)  // @ reduction RAW 1 m operator=max
    if (c[i] > m) m = c[i];
  return m;
}
KEEP int smallest(int n) {
  int m = 1 << 30;
  for (int i = 0; i < n; ++i) m = keys[i] < m ? keys[i] : m;  // @ reduction RAW 1 m operator=min
  return m;
}
KEEP double norm(int n) {
  double m = 0;
  for (int i = 0; i < n; ++i) m = fmax(m, fabs(c[i]));  // @ reduction RAW 1 m operator=max
  return m;
}
KEEP int parity(int n) {
  int x = 0;
  for (int i = 0; i < n; ++i) x ^= keys[i];  // @ reduction RAW 1 x operator=^
  return x;
}
KEEP double conditional_sum(int n) {
  double s = 0;
  for (int i = 0; i < n; ++i)  // @ reduction RAW 1 s operator=+
    if (keys[i] % 3 == 0) s += b[i];
  return s;
}
KEEP int count(int n) {
  int found = 0;
  for (int i = 0; i < n; ++i)  // @ reduction RAW 1 found operator=+
    if (c[i] > 0.5) ++found;
  return found;
}
KEEP void sum_in_memory(double* into, const double* x, int n) {
  for (int i = 0; i < n; ++i) *into += x[i];  // @ reduction RAW 1 total operator=+
}
KEEP void add_to_total(double x) { total += x; }
KEEP void sum_in_callee(int n) {
  for (int i = 0; i < n; ++i) add_to_total(b[i]);  // @ reduction RAW 1 total operator=+
}
KEEP void histogram(int n) {
  for (int i = 0; i < n; ++i) ++bins[keys[i] % 16];  // @ reduction RAW 1 bins role=bins
}

KEEP void prefix_sum(int n) {
  double s = 0;
  for (int i = 0; i < n; ++i) {  // @ dependent RAW 1 s
    s += b[i];
    a[i] = 2 * s;
  }
}
KEEP double horner(int n) {
  double p = 0;
  for (int i = 0; i < n; ++i) p = p * 0.5 + b[i];  // @ dependent RAW 1 p
  return p;
}
KEEP void random_numbers(unsigned seed, int n) {
  for (int i = 0; i < n; ++i) {  // @ dependent RAW 1 seed
    seed = seed * 1103515245 + 12345;
    values[i] = (int)(seed >> 16);
  }
}
KEEP unsigned draw(void) { return state = state * 69069 + 1; }
KEEP void random_in_callee(int n) {
  for (int i = 0; i < n; ++i) a[i] = draw();  // @ dependent RAW 1 state
}
KEEP double chase(const struct Node* node) {
  double s = 0;
  for (; node != NULL; node = node->link) s += node->value;  // @ dependent RAW 1 node
  return s;
}
KEEP int compact(int n) {
  int k = 0;
  for (int i = 0; i < n; ++i)  // @ dependent RAW 1 k
    if (c[i] > 0.5) a[k++] = c[i];
  return k;
}
KEEP void second_index(int n) {
  int k = 7;
  for (int i = 0; i < n / 3; ++i) {  // @ independent
    a[k] = b[i];
    k += 3;
  }
}
KEEP void hold(int n) {
  double held = 0;
  for (int i = 0; i < n; ++i) {  // @ dependent RAW 1 held
    if (keys[i] % 5 == 0) held = b[i];
    a[i] = held + c[i];
  }
}
KEEP void conditional_update(int n) {
  for (int i = 0; i < n; ++i)  // @ independent
    if (c[i] > 0.5) a[i] += b[i];
}
KEEP void conditional_recurrence(int n) {
  for (int i = 4; i < n; ++i)  // @ dependent RAW 4 a
    if (c[i] > 0.3) a[i] = a[i - 4] + 1;
}

KEEP void permute(int n) {
  for (int i = 0; i < n; ++i) a[shuffled[i]] += b[i];  // @ independent
}
KEEP void gather(int n) {
  for (int i = 0; i < n; ++i) a[i] = b[repeated[i]];  // @ independent
}
KEEP void scatter(int n) {
  for (int i = 0; i < n; ++i) a[repeated[i]] = b[i];  // @ dependent WAW 3 a
}
KEEP void apart(double* out, const double* in, int n) {
  for (int i = 0; i < n; ++i) out[i] = 0.5 * in[i] + 1;  // @ independent
}
KEEP void overlapping(double* out, const double* in, int n) {
  for (int i = 0; i < n; ++i) out[i] = 0.5 * in[i] + 2;  // @ dependent RAW 2 a
}
KEEP void calls_library(int n) {
  for (int i = 0; i < n; ++i) a[i] = exp(b[i]) + sin(c[i]);  // @ independent
}

KEEP void jacobi(int m) {
  for (int i = 1; i < m - 1; ++i)    // @ independent
    for (int j = 1; j < m - 1; ++j)  // @ independent
      next[i][j] = grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1];
}
KEEP void wavefront(int m) {
  for (int i = 1; i < m; ++i)    // @ dependent RAW 1 grid
    for (int j = 1; j < m; ++j)  // @ dependent RAW 1 grid
      grid[i][j] = 0.5 * (grid[i - 1][j] + grid[i][j - 1]);
}
KEEP void rows_back(int m) {
  for (int i = 3; i < m; ++i)    // @ dependent RAW 3 grid
    for (int j = 1; j < m; ++j)  // @ independent
      grid[i][j] = 0.5 * grid[i - 3][j - 1] + 1;
}
KEEP void matrix_vector(int m) {
  for (int i = 0; i < m; ++i) {  // @ independent
    double s = 0;
    for (int j = 0; j < m; ++j) s += grid[i][j] * b[j];  // @ reduction RAW 1 s
    row[i] = s;
  }
}
KEEP void column_sums(int m) {
  for (int i = 0; i < m; ++i)                          // @ reduction RAW 1 row role=bins
    for (int j = 0; j < m; ++j) row[j] += grid[i][j];  // @ independent
}
KEEP long whole_sum(int m) {
  long s = 0;
  for (int i = 0; i < m / 32; ++i)                     // @ reduction RAW 1 s operator=+
    for (int j = 0; j < m; ++j) s += keys[i * m + j];  // @ reduction RAW 1 s
  return s;
}
KEEP void sparse(int m) {
  for (int i = 0; i < m; ++i) {  // @ independent
    double s = 0;
    for (int k = starts[i]; k < starts[i + 1]; ++k) s += b[k] * c[shuffled[k]];
    row[i] = s;
  }
}
KEEP void scratch_on_stack(int m) {
  double copy[M];
  for (int i = 0; i < m; ++i) {  // @ independent
    for (int j = 0; j < m; ++j) copy[j] = grid[i][j] * b[j];
    for (int j = 0; j < m; ++j) next[i][j] = copy[m - 1 - j];
  }
}
KEEP void scratch_in_global(int m) {
  for (int i = 0; i < m; ++i) {  // @ dependent WAR 1 work role=scratch
    for (int j = 0; j < m; ++j) work[j] = grid[i][j] * b[j];
    for (int j = 0; j < m; ++j) next[i][j] = work[m - 1 - j];
  }
}
KEEP void reverse_into(double* out, const double* in, int m) {
  for (int j = 0; j < m; ++j) out[j] = in[m - 1 - j];
}
KEEP void scratch_allocated(int m) {
  for (int i = 0; i < 4 * m; ++i) {  // @ independent
    double* copy = calloc(m, sizeof(double));
    reverse_into(copy, grid[i % m], m);
    a[i] = copy[i % m];
    free(copy);
  }
}
KEEP double shift_on_stack(int n) {
  double local[N + 1];
  memcpy(local, b, sizeof local);
  for (int i = 0; i < n; ++i) local[i] = local[i + 1] * c[i];  // @ dependent WAR 1 local
  reverse_into(a, local, n);
  return local[n / 2];
}
KEEP void overwrite(int n) {
  for (int i = 0; i < n; ++i) {  // @ dependent WAW 1 last_seen
    last_seen = b[i];
    reverse_into(&a[i], &c[i], 1);
  }
}

KEEP void fill(void) {
  unsigned x = 1;
  for (int i = 0; i < N; ++i) {
    x = x * 1664525 + 1013904223;
    keys[i] = (int)(x >> 12);
    c[i] = (x >> 8) / (double)(1 << 24);
    b[i] = f[i] = g[i] = 1.0F / (float)(1 + i % 7);
    shuffled[i] = (i * i + i) / 2 % N;
    nodes[i] = (struct Node){i + 1 < N ? &nodes[i + 1] : NULL, 1};
  }
  // Two neighbouring keys share a bin, and every eleventh index comes again three places later.
  keys[101] = keys[100];
  for (int i = 0; i < N; ++i) repeated[i] = shuffled[i % 11 == 5 ? i - 3 : i];
  for (int i = 0; i < M; ++i) starts[i + 1] = starts[i] + 3 + keys[i] % 7;
}

int main(int argc, char** argv) {
  (void)argv;
  const int n = N + 1 - argc;
  const int m = M + 1 - argc;
  static void (*const along[])(int) = {triad,
                                       in_place,
                                       stencil,
                                       recurrence,
                                       two_back,
                                       three_back,
                                       eight_back,
                                       far_back,
                                       fibonacci,
                                       count_up,
                                       count_on,
                                       stored_twice,
                                       halves,
                                       previous,
                                       ahead,
                                       five_ahead,
                                       backwards,
                                       even_from_odd,
                                       every_second,
                                       bytes,
                                       sum_in_callee,
                                       histogram,
                                       prefix_sum,
                                       random_in_callee,
                                       second_index,
                                       hold,
                                       conditional_update,
                                       conditional_recurrence,
                                       permute,
                                       gather,
                                       scatter,
                                       calls_library,
                                       overwrite};
  static void (*const across[])(int) = {jacobi,           wavefront,         rows_back,
                                        matrix_vector,    column_sums,       sparse,
                                        scratch_on_stack, scratch_in_global, scratch_allocated};
  fill();
  for (size_t i = 0; i < sizeof along / sizeof *along; ++i) along[i](n);
  for (size_t i = 0; i < sizeof across / sizeof *across; ++i) across[i](m);
  sum_in_memory(&total, b, n);
  random_numbers(argc, n);
  apart(a, b, n);
  overlapping(a + 2, a, n);
  printf("%g %g %g %g %g %g\n", sum(n), product(n), mixed_sum(n), largest(n), norm(n),
         conditional_sum(n));
  printf("%d %d %d %d %ld\n", smallest(n), parity(n), count(n), compact(n), whole_sum(m));
  printf("%g %g %g\n", horner(n), chase(nodes), shift_on_stack(n));
}
