// Each batch of events gets a new table of zeros. The twin clears the old one.
//
// limit: page-faults
// rule: page-faults
// slow: -O2
#include "../slow.h"

#include <string.h>

enum { bins = 9000000, events = 40000 };

KERNEL int add_batch(int* table) {
  for (int i = 0; i < events; ++i) ++table[i * (bins / events)];
  return table[0];
}

int main(void) {
  int* table = NULL;
  long sum = 0;
  for (int left = 40; left > 0; --left) {
    table = table ? memset(table, 0, bins * sizeof(int)) : calloc(bins, sizeof(int));
    sum += add_batch(table);
#ifndef FIXED
    free(table);
    table = NULL;
#endif
  }
  free(table);
  return print((double)sum);
}
