// The positions of atoms are written to a stream without a buffer. The twin leaves it on.
//
// limit: system-calls
// rule: system-calls
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { atoms = 3000 };

int main(void) {
  FILE* file = fopen("/dev/null", "w");
  if (!file) return 1;
#ifndef FIXED
  setvbuf(file, NULL, _IONBF, 0);
#endif
  const double* x = filled(3 * atoms + 8);
  size_t written = 0;
  for (int frame = 0; frame < 1200; ++frame) {
    for (long i = 0; i < atoms; ++i) written += fwrite(x + 3 * i, sizeof(double), 3, file);
  }
  return fclose(file) || print((double)written);
}
