// The program has no children and no threads but its own.
#include "test.h"

#include <sys/stat.h>

int main(void) {
  CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
  struct stat threads;
  CHECK(stat("/proc/self/task", &threads) == 0);
  printf("%lu links\n", threads.st_nlink);
}
