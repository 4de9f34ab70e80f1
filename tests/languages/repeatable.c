// Preloading this library makes two runs of Python execute the same instructions.
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// The vDSO's clock reads again whenever the kernel has just set it.
int clock_gettime(clockid_t clock, struct timespec* time) {
  *time = (struct timespec){0};
  return 0;
}

// libffi reads /proc/self/status, whose text varies.
FILE* fopen(const char* path, const char* mode) { return NULL; }

// Python's work to convert a file's times depends on their values. It needs only the seconds of the
// last modification, to accept the file's cached bytecode.
int stat64(const char* path, struct stat64* status) {
  if (syscall(SYS_stat, path, status) != 0) return -1;
  status->st_atim = status->st_ctim = (struct timespec){0};
  status->st_mtim.tv_nsec = 0;
  return 0;
}
