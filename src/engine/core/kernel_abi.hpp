// The parts of the kernel's interface that are newer than the oldest headers that Eaves is built
// with, those of Linux 4.18. A build on such a system still has to follow a program that uses them
// on a newer kernel. The numbers are part of the x86-64 ABI, and never change.
#pragma once

#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstdint>

#ifndef SYS_rseq
#define SYS_rseq 334
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
#ifndef SECCOMP_FILTER_FLAG_NEW_LISTENER
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#endif
#ifndef SECCOMP_RET_USER_NOTIF
#define SECCOMP_RET_USER_NOTIF 0x7fc00000U
#endif

namespace eaves::engine {

// The argument of clone3.
struct CloneArguments {
  static constexpr std::uint64_t smallest_size = 64;
  static constexpr std::uint64_t clear_handlers = 1ULL << 32;  // CLONE_CLEAR_SIGHAND

  std::uint64_t flags;
  std::uint64_t pidfd;
  std::uint64_t child_tid;
  std::uint64_t parent_tid;
  std::uint64_t exit_signal;
  std::uint64_t stack;
  std::uint64_t stack_size;
  std::uint64_t tls;
  std::uint64_t set_tid;
  std::uint64_t set_tid_size;
  std::uint64_t cgroup;
};

}  // namespace eaves::engine
