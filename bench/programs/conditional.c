// Scales the elements that pass a test, in plain C. For AVX-512, a compiler masks the store.
#include "workload.h"

enum { n = 2048 };

KERNEL static void scale_where(float* restrict out, const float* restrict in) {
  for (int i = 0; i < n; ++i)
    if (in[i] > 0.25F) out[i] = in[i] * in[i];
}

int main(int argc, char** argv) {
  static _Alignas(64) float in[n], out[n];
  for (int i = 0; i < n; ++i) in[i] = (float)(next_random() % 1000) / 1000;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) scale_where(out, in);
  print_clock("scale_where", start);
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += out[i];
  print_result(sum);
}
