// Sampling never cuts short a transfer that keeps the kernel busy for many ticks.
#include "test.h"

#include <sys/random.h>

enum { kBytes = 16 << 20 };

static int ends[2];

static void* drain(void* unused) {
  static char chunk[1 << 16];
  while (read(ends[0], chunk, sizeof chunk) > 0) continue;
  return NULL;
}

int main(void) {
  char* buffer = map_pages(kBytes / kPage, PROT_READ | PROT_WRITE);
  CHECK(read(open("/dev/zero", O_RDONLY), buffer, kBytes) == kBytes);
  CHECK(getrandom(buffer, kBytes, 0) == kBytes);

  CHECK(pipe(ends) == 0);
  const pthread_t reader = start_thread(drain, NULL);
  CHECK(write(ends[1], buffer, kBytes) == kBytes);
  close(ends[1]);
  join(reader);
}
