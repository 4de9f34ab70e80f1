// A program closes every descriptor, reuses their numbers, leaves its folder and empties its
// environment. Its threads, children and later images are still counted, and its file is untouched.
//
// expect work: calls=4 self_flop=4*N
#include "test.h"

#include <sys/stat.h>

#define N 10000

KEEP void* work(void* unused) {
  ADDS(N);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc > 1) return work(NULL) != NULL;

  CHECK(close_range(0, ~0U, 0) == 0);
  CHECK(open("own", O_RDWR | O_CREAT | O_TRUNC, 0600) == 0);
  for (int descriptor = 1; descriptor < 200; descriptor++) CHECK(dup(0) == descriptor);
  CHECK(chdir("/") == 0 && clearenv() == 0);
  umask(0777);

  work(NULL);
  join(start_thread(work, NULL));
  const pid_t child = fork();
  if (child == 0) {
    CHECK(setsid() > 0);
    work(NULL);
    _exit(execl(argv[0], argv[0], "again", NULL));
  }
  CHECK(status_of(child) == 0);

  struct stat own;
  CHECK(fstat(199, &own) == 0 && own.st_size == 0);
}
