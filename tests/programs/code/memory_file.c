// Code that is patched through /proc/PID/mem runs as patched, by whichever path the file was opened
// and by whichever call it is written.
//
// expect summary: flop=4*6*N
#include "test.h"

#include <sys/uio.h>

#define N 20000

int answer(void);
__asm__(ASM_FUNCTION(answer) "mov eax, 0; ret" ASM_END(answer));

static void patch(int file, int way, int value) {
  const off_t at = (off_t)answer + 1;
  const struct iovec bytes = {&value, sizeof value};
  CHECK(lseek(file, way < 3 ? at : 0, SEEK_SET) >= 0);
  const ssize_t written = way == 0   ? write(file, &value, sizeof value)
                          : way == 1 ? writev(file, &bytes, 1)
                          : way == 2 ? pwritev2(file, &bytes, 1, -1, 0)
                          : way == 3 ? pwrite(file, &value, sizeof value, at)
                          : way == 4 ? pwritev(file, &bytes, 1, at)
                                     : pwritev2(file, &bytes, 1, at, 0);
  CHECK(written == sizeof value);
}

static int open_memory(int spelling) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/task/%d/../../mem", getpid(), gettid());
  CHECK(spelling != 3 || symlink("/proc/self/mem", "link") == 0);
  const int file = spelling == 0   ? open("/proc/thread-self/mem", O_RDWR)
                   : spelling == 1 ? open(path, O_WRONLY)
                   : spelling == 2 ? openat(open("/proc/self", O_PATH), "mem", O_RDWR)
                                   : creat("link", 0600);
  unlink("link");
  return dup(file);
}

// Each spelling has a process to itself.
int main(void) {
  for (int spelling = 0; spelling < 4; spelling++) {
    const pid_t child = fork();
    if (child == 0) {
      const int file = open_memory(spelling);
      for (int way = 0; way < 6; way++) {
        for (int call = 0; call < N; call++) {
          CHECK(answer() == way);
          ADD();
        }
        patch(file, way, way + 1);
      }
      _exit(answer());
    }
    CHECK(status_of(child) == 6);
  }
}
