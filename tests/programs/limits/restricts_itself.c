// A program restricts itself in the way that its argument names. It then works in a thread, in a
// child and in a new image.
//
// build: gcc -O2 -static
// driver: test_restrictions.py
#include "test.h"

#include <grp.h>
#include <sys/resource.h>

#define N 10000

enum { kNobody = 65534 };

KEEP void* work(void* unused) {
  ADDS(N);
  return NULL;
}

static void limit(int resource, rlim_t value) {
  CHECK(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void use_up_descriptors(void) {
  int opened = 0;
  while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0) opened++;
  printf("%d descriptors\n", opened);
}

static void print_limits(void) {
  struct rlimit files, size;
  CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0 && getrlimit(RLIMIT_FSIZE, &size) == 0);
  printf("%lu %lu %lu %lu\n", files.rlim_cur, files.rlim_max, size.rlim_cur, size.rlim_max);
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  const char* way = argv[1];
  if (strcmp(way, "again") == 0) {
    print_limits();
    return work(NULL) != NULL;
  }

  if (strcmp(way, "descriptors") == 0) limit(RLIMIT_NOFILE, 32);
  if (strcmp(way, "no-descriptors") == 0) limit(RLIMIT_NOFILE, 0);
  if (strcmp(way, "file-size") == 0) limit(RLIMIT_FSIZE, 0);
  if (strcmp(way, "user") == 0)
    CHECK(setgroups(0, NULL) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0);
  if (strstr(way, "descriptors") != NULL) use_up_descriptors();

  join(start_thread(work, NULL));
  const pid_t child = fork();
  if (child == 0) {
    work(NULL);
    _exit(execl(argv[0], argv[0], "again", NULL));
  }
  printf("%d\n", status_of(child));
  print_limits();
}
