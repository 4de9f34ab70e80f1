// Updates the elements that pass a test, under a mask that differs from vector to vector: in a mask
// register if compiled for AVX-512, and otherwise with AVX's masked loads and stores. On Zen 3, the
// native time varies threefold if a load follows a masked store to the same offset in a page. So it
// does not update in place, and the arrays lie whole pages apart.
#include <immintrin.h>

#include "workload.h"

enum { n = 1024 };

KERNEL static void update_where(double* z, const double* y, const double* x, double threshold) {
#ifdef __AVX512F__
  const __m512d limit = _mm512_set1_pd(threshold);
  for (int i = 0; i < n; i += 8) {
    const __m512d xs = _mm512_load_pd(x + i);
    const __mmask8 mask = _mm512_cmp_pd_mask(xs, limit, _CMP_GT_OQ);
    const __m512d ys = _mm512_mask3_fmadd_pd(xs, xs, _mm512_maskz_load_pd(mask, y + i), mask);
    _mm512_mask_store_pd(z + i, mask, ys);
  }
#else
  const __m256d limit = _mm256_set1_pd(threshold);
  for (int i = 0; i < n; i += 4) {
    const __m256d xs = _mm256_load_pd(x + i);
    const __m256i mask = _mm256_castpd_si256(_mm256_cmp_pd(xs, limit, _CMP_GT_OQ));
    _mm256_maskstore_pd(z + i, mask, _mm256_fmadd_pd(xs, xs, _mm256_maskload_pd(y + i, mask)));
  }
#endif
}

int main(int argc, char** argv) {
  double *x = random_doubles(3 * n), *y = x + n, *z = y + n;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) update_where(z, y, x, 0.5);
  print_clock("update_where", start);
  print_result(sum_of(z, n));
}
