// Each way to exec is followed, and the work of both images is counted.
//
// build: gcc -O2 -DEXEC={by_path|by_proc|by_descriptor|by_folder|from_thread}
// build: gcc -O2 -DEXEC=by_path -static
// exit: 4
// expect before: calls=1 self_flop=N
// expect after: calls=1 self_flop=2*N
#include "test.h"

#include <libgen.h>

#define N 10000

static char* arguments[] = {"another name", "again", NULL};
static char* environment[] = {"ONLY=this", NULL};

void* by_path(void* path) { return (void*)(long)execve(path, arguments, environment); }

void by_proc(char* path) { by_path("/proc/self/exe"); }

void by_descriptor(char* path) {
  fexecve(open(path, O_RDONLY | O_CLOEXEC), arguments, environment);
}

void by_folder(char* path) {
  const int folder = open(dirname(strdup(path)), O_PATH | O_CLOEXEC);
  execveat(folder, basename(path), arguments, environment, 0);
}

void from_thread(char* path) { join(start_thread(by_path, path)); }

KEEP void before(void) { ADDS(N); }
KEEP void after(void) { ADDS(2 * N); }

int main(int argc, char** argv) {
  if (argc > 1) {
    after();
    printf("%s, %s, %d\n", argv[0], environ[0], environ[1] == NULL && gettid() == getpid());
    return 4;
  }
  before();
  EXEC(argv[0]);
}
