// Executes its arguments as a cluster might: not as root, without perf_event_open and ptrace, with
// 64 kB of locked memory and 4 GB of address space.
//
// driver: test_rights.py
#include "test.h"

#include <grp.h>
#include <sys/resource.h>

#include "deny.h"

enum { kNobody = 65534 };

static void limit(int resource, rlim_t bytes) {
  CHECK(setrlimit(resource, &(struct rlimit){bytes, bytes}) == 0);
}

int main(int argc, char** argv) {
  limit(RLIMIT_MEMLOCK, 64 << 10);
  limit(RLIMIT_AS, 4UL << 30);
  if (geteuid() == 0)
    CHECK(setgroups(0, NULL) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0);

  deny(SYS_perf_event_open);
  deny(SYS_ptrace);
  CHECK(execv(argv[1], argv + 1) == 0);
}
