// A program that exists only in an anonymous file is followed too.
//
// exit: 4
// expect summary: flop=2*N
#include "test.h"

#include <sys/sendfile.h>

#define N 10000

int main(int argc, char** argv) {
  ADDS(N);
  if (argc > 1) return 4;
  const int copy = memfd_create("copy", MFD_CLOEXEC);
  CHECK(sendfile(copy, open(argv[0], O_RDONLY), NULL, 1 << 30) > 0);
  fexecve(copy, (char*[]){"copy", "again", NULL}, environ);
}
