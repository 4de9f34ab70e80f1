// The system calls that the engine takes over refuse bad arguments as the kernel does.
#include "signals.h"

#include <asm/prctl.h>

#define PRINT(call) (errno = 0, printf("%s: %ld", #call, (long)(call)), printf(", %d\n", errno))

int main(int argc, char** argv) {
  char* bad = map_pages(1, PROT_NONE);
  long space[32] = {0};
  PRINT(syscall(SYS_rt_sigaction, SIGUSR1, bad, NULL, 8));
  PRINT(syscall(SYS_rt_sigaction, SIGUSR1, NULL, bad, 8));
  PRINT(syscall(SYS_rt_sigaction, SIGUSR1, NULL, space, 4));
  PRINT(syscall(SYS_rt_sigaction, 65, NULL, space, 8));
  PRINT(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, 8));
  PRINT(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, bad, 8));
  PRINT(syscall(SYS_rt_sigprocmask, 7, space, NULL, 8));
  PRINT(syscall(SYS_rt_sigsuspend, bad, 8));
  PRINT(syscall(SYS_sigaltstack, bad, NULL));
  PRINT(syscall(SYS_arch_prctl, ARCH_GET_FS, bad));
  PRINT(syscall(SYS_execve, bad, argv, environ));
  PRINT(syscall(SYS_execve, argv[0], bad, environ));
  PRINT(syscall(SYS_readlink, bad, space, 8));
  PRINT(syscall(SYS_readlink, "/proc/self/exe", bad, 8));
  PRINT(syscall(SYS_clone, CLONE_THREAD, 0, 0, 0, 0));
  PRINT(syscall(SYS_mprotect, bad + 1, kPage, PROT_EXEC));
  PRINT(syscall(100000));
}
