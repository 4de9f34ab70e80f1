// Masked loads and stores that use a known part of each cache line.
#include <immintrin.h>

enum { kLength = 1 << 16 };
static double data[kLength + 8] __attribute__((aligned(64)));

#define WIDE __attribute__((noipa, target("avx512f,avx512bw")))
#define NARROW __attribute__((noipa, target("avx2")))

#ifdef AVX512
WIDE void every_other(void) {
  for (int i = 0; i < kLength; i += 8) _mm512_mask_storeu_pd(data + i, 0x55, _mm512_set1_pd(1));
}

WIDE void ends_across_lines(void) {
  for (int i = 4; i < kLength; i += 8) _mm512_mask_storeu_pd(data + i, 0x81, _mm512_set1_pd(1));
}

WIDE void single_bytes(void) {
  for (int i = 0; i < kLength; i += 8)
    _mm512_mask_storeu_epi8(data + i, 0x0101010101010101, _mm512_set1_epi8(1));
}

// Its four elements land at the start of the line, where the second store repeats them.
WIDE void compressed(void) {
  for (int i = 0; i < kLength; i += 8) {
    _mm512_mask_compressstoreu_pd(data + i, 0xaa, _mm512_set1_pd(1));
    __asm__ volatile("" ::: "memory");
    _mm256_storeu_pd(data + i, _mm256_set1_pd(2));
  }
}

int main(void) {
  every_other();
  ends_across_lines();
  single_bytes();
  compressed();
}
#else
NARROW void outer_lanes(__m256i* mask) {
  for (int i = 0; i < kLength; i += 4) {
    const __m256d loaded = _mm256_maskload_pd(data + i, *mask);
    __asm__ volatile("" : : "x"(loaded));
  }
}

int main(void) {
  static __m256i mask = {-1, 0, 0, -1};
  outer_lanes(&mask);
}
#endif
