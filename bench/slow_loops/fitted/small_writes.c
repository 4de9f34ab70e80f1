// Each record is written by a system call of its own. The twin has a buffer.
//
// limit: system-calls
// rule: system-calls
#include "../slow.h"

int main(void) {
  FILE* sink = fopen("/dev/null", "w");
  if (!sink) return 1;
#ifndef FIXED
  setbuf(sink, NULL);
#endif
  for (long record = 0; record < 4000000; ++record) fwrite(&record, sizeof record, 1, sink);
  return print(fclose(sink));
}
