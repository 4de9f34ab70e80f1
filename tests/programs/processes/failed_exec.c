// An exec that fails returns the kernel's error, and the program goes on being counted.
//
// expect main: self_flop=N
#include "test.h"

#include <sys/stat.h>

#define N 10000

static int error_of(char* path, char* argument) {
  CHECK(execv(path, (char*[]){path, argument, NULL}) == -1);
  return errno;
}

static char* file_with(const char* text, mode_t mode) {
  unlink("file");
  const int file = open("file", O_WRONLY | O_CREAT, mode);
  CHECK(write(file, text, strlen(text)) >= 0 && close(file) == 0);
  return "./file";
}

int main(int argc, char** argv) {
  CHECK(error_of("/missing", NULL) == ENOENT);
  CHECK(error_of("/", NULL) == EACCES);
  CHECK(error_of(file_with("#!/bin/sh\n", 0600), NULL) == EACCES);
  CHECK(error_of(file_with("plain text\n", 0700), NULL) == ENOEXEC);
  CHECK(error_of(file_with("", 0700), NULL) == ENOEXEC);
  CHECK(error_of(file_with("#!/missing\n", 0700), NULL) == ENOENT);
  CHECK(error_of(file_with("#!/bin/sh\r\n", 0700), NULL) == ENOENT);
  CHECK(error_of(file_with("#!./file\n", 0700), NULL) == ELOOP);
  CHECK(error_of(argv[0], memset(calloc(1 << 20, 1), 'x', (1 << 20) - 1)) == E2BIG);
  ADDS(N);
}
