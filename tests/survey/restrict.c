// restrict HOW COMMAND: executes the command under one of the conditions that a survey meets.
//
//   perf       as it is
//   user       without the capabilities that let perf_event see the kernel
//   preloaded  with perf_event_open denied by seccomp, as in a container
//
// Without a command, its status says whether perf_event is then allowed.
#include "test.h"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>

#include "deny.h"

int main(int argc, char** argv) {
  if (strcmp(argv[1], "preloaded") == 0) deny(SYS_perf_event_open);
  if (strcmp(argv[1], "user") == 0) {
    prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN);
    prctl(PR_CAPBSET_DROP, CAP_PERFMON);
  }
  if (argc > 2) CHECK(execvp(argv[2], argv + 2) == 0);
  struct perf_event_attr event = {
      .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .exclude_kernel = 1};
  return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0;
}
