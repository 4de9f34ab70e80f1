// Records are read and summed, one in each call. The twin reads 512 in each.
//
// limit: system-calls
// rule: system-calls
// slow: -O2
#include "../slow.h"

#include <fcntl.h>
#include <unistd.h>

#ifdef FIXED
enum { batch = 512 };
#else
enum { batch = 1 };
#endif
enum { fields = 12, records = 512 * 6000 };

int main(void) {
  static double values[batch * fields];
  const int file = open("/dev/zero", O_RDONLY);
  double sum = 0;
  for (int done = 0; done < records; done += batch) {
    if (read(file, values, sizeof values) < 0) return 1;
    for (int i = 0; i < batch * fields; ++i) sum += values[i] + 1;
  }
  return print(sum);
}
