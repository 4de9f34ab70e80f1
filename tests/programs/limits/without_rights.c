// Executes its arguments as a cluster might: not as root, without perf_event_open and ptrace, with
// 64 kB of locked memory and 4 GB of address space.
//
// driver: test_rights.py
#include "test.h"

#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { kNobody = 65534 };

static void limit(int resource, rlim_t bytes) {
  CHECK(setrlimit(resource, &(struct rlimit){bytes, bytes}) == 0);
}

int main(int argc, char** argv) {
  limit(RLIMIT_MEMLOCK, 64 << 10);
  limit(RLIMIT_AS, 4UL << 30);
  if (geteuid() == 0)
    CHECK(setgroups(0, NULL) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0);

  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
  };
  const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
  CHECK(execv(argv[1], argv + 1) == 0);
}
