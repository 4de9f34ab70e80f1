// The program finds the descriptors that it was given, and no others.
//
// build: gcc -O2 {-pie|-static|-static-pie}
#include "test.h"

#include <dirent.h>

static void* list(void* unused) {
  DIR* folder = opendir("/proc/self/fd");
  CHECK(folder);
  for (struct dirent* entry; (entry = readdir(folder));) puts(entry->d_name);
  closedir(folder);
  return NULL;
}

int main(void) {
  list(NULL);
  printf("opened %d\n", open("/dev/null", O_RDONLY));
  join(start_thread(list, NULL));
}
