// /proc/self/exe is the program, however it is asked for.
//
// build: gcc -O2 {-pie|-static|-static-pie}
#include "test.h"

#include <sys/stat.h>

static void print_link(const char* link) {
  char target[4096];
  int length = readlink(link, target, sizeof target);
  CHECK(length > 0 && readlinkat(AT_FDCWD, link, target, sizeof target) == length);
  CHECK(readlink(link, target, 3) == 3);
  printf("%.*s\n", length, target);
}

int main(int argc, char** argv) {
  char by_pid[64];
  sprintf(by_pid, "/proc/%d/exe", getpid());
  print_link("/proc/self/exe");
  print_link("/proc/thread-self/exe");
  print_link(by_pid);
  puts(realpath("/proc/self/exe", NULL));

  struct stat named, opened, followed;
  CHECK(stat(argv[0], &named) == 0);
  CHECK(fstat(open("/proc/self/exe", O_RDONLY), &opened) == 0 && opened.st_ino == named.st_ino);
  CHECK(stat("/proc/self/exe", &followed) == 0 && followed.st_ino == named.st_ino);
}
