// Preloaded, it makes a process see files as an NFS client does that has cached their absence: each
// entry that ranks agree by stays absent until the process itself tries to create it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static const char* const endings[] = {"job.pending", "next.pending", ".job"};
static bool is_seen[3];

static bool is_hidden(const char* path, bool creates) {
  bool hidden = false;
  for (int i = 0; i < 3; i++) {
    const char* found = strstr(path, endings[i]);
    if (found == NULL) continue;
    if (creates && strcmp(found, endings[i]) == 0) is_seen[i] = true;
    hidden |= !is_seen[i];
  }
  if (hidden) errno = ENOENT;
  return hidden;
}

int stat(const char* path, struct stat* status) {
  return is_hidden(path, false) ? -1 : NEXT(stat)(path, status);
}

int mkdir(const char* path, mode_t mode) {
  return is_hidden(path, true) ? -1 : NEXT(mkdir)(path, mode);
}

FILE* fopen64(const char* path, const char* mode) {
  return is_hidden(path, *mode != 'r') ? NULL : NEXT(fopen64)(path, mode);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return is_hidden(path, (flags & O_CREAT) != 0) ? -1 : NEXT(open)(path, flags, mode);
}
