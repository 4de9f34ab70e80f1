// Two sorted lists of column indices are merged. The twin selects, and moves on by 0 or 1.
//
// limit: branches
// rule: branches
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

constexpr int length = 100'000;

KERNEL void merge(int* out, const int* a, const int* b) {
  for (const int* const end = out + length; out != end; ++out) {
#ifdef FIXED
    const bool takes_a = *a < *b;
    *out = takes_a ? *a : *b;
    a += takes_a;
    b += !takes_a;
#else
    *out = *a < *b ? *a++ : *b++;
#endif
  }
}

int main() {
  std::vector<int> a(length), b(length), out(length);
  for (int i = 1; i < length; ++i) {
    a[i] = a[i - 1] + static_cast<int>(random_bits() % 64);
    b[i] = b[i - 1] + static_cast<int>(random_bits() % 64);
  }
  for (int left = 1800; left > 0; --left) merge(out.data(), a.data(), b.data());
  return print(out[777]);
}
