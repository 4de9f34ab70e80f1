// Each type of access, and each kind of variable. It is compiled as C and as C++.
// A comment of the form `@name` marks a line for the tests.
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline))
// Keeps a compiler from specialising a kernel for its argument, or from dropping a call.
#define HIDE(value) __asm__ volatile("" : "+r"(value) : : "memory")

enum { n = 4096, width = 64, repeats = 6 };

struct particle {
  double x, y, z, mass, charge;
};

double table[n];
int order[n];
volatile double factor = 2;
struct particle particles[n];

KERNEL void unit(double* __restrict out, const double* __restrict in, int size) {
  for (int i = 0; i < size; ++i) out[i] = in[i] + 1;  // @unit
}

KERNEL void backwards(double* out, long size) {
  for (long i = size - 1; i >= 0; --i) out[i] = 3;  // @backwards
}

KERNEL void uniform(double* out, int size) {
  for (int i = 0; i < size; ++i) {
    const double value = factor;  // @uniform
    out[i] = value;
  }
}

KERNEL void columns(double* matrix, long size) {
  for (long column = 0; column < size; ++column) {
    for (long row = 0; row < size; ++row) matrix[row * size + column] = 1;  // @constant
  }
}

KERNEL void short_rows(double* matrix, long size, long used) {
  for (long row = 0; row < size; ++row) {
    for (long column = 0; column < used; ++column) matrix[row * size + column] = 2;  // @restarted
  }
}

KERNEL void field(struct particle* all, int size) {
  for (int i = 0; i < size; ++i) all[i].mass = 5;  // @field
}

KERNEL int chase(const int* next, int size) {
  int at = 0;
  for (int i = 0; i < size; ++i) at = next[at];  // @irregular
  return at;
}

KERNEL __attribute__((target("avx2"))) double gather(const double* values, int size) {
  __m256d sum = _mm256_setzero_pd();
  for (int i = 0; i < size; i += 4) {
    const __m128i indices = _mm_loadu_si128((const __m128i*)(order + i));
    sum += _mm256_i32gather_pd(values, indices, 8);  // @gather
  }
  return sum[0];
}

KERNEL double element(const double* values, int i) {
  return values[i];  // @callee
}

KERNEL double through_calls(const double* values, int size) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += element(values, 3 * i);  // @caller
  return sum;
}

KERNEL double own_frame(int size) {
  double scratch[n];
  double* escaped = scratch;
  for (int i = 0; i < size; ++i) scratch[i] = i;  // @own_frame
  HIDE(escaped);
  return escaped[1];
}

int main(void) {
  double local[n];
  double* block = (double*)malloc(n * sizeof(double));      // @malloc
  double* zeroed = (double*)calloc(n + 1, sizeof(double));  // @calloc
  void* aligned = NULL;
  if (posix_memalign(&aligned, 64, (n + 2) * sizeof(double)) != 0) return 1;  // @posix_memalign
  void* mapped = mmap(NULL, 2 * n * sizeof(double), 3, MAP_PRIVATE | MAP_ANON, -1, 0);  // @mmap
  // A linear congruential generator with a full period visits every element.
  for (unsigned i = 0; i < n; ++i) order[i] = (int)((i * 1229 + 351) % n);

  int size = n, side = width, few = 5;
  double *global = table, *stack = local, sum = 0;
  struct particle* all = particles;
  const int* next = order;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    HIDE(size);
    HIDE(side);
    HIDE(few);
    HIDE(global);
    HIDE(stack);
    HIDE(all);
    HIDE(next);
    unit(stack, global, size);
    backwards(block, size);
    uniform(zeroed, size);
    columns((double*)aligned, side);
    short_rows((double*)mapped, side, few);
    field(all, size);
    sum += chase(next, size) + gather(block, size) + through_calls(stack, size / 3);
    sum += own_frame(size);
  }
  printf("%g\n", sum);
  return 0;
}
