// Strict mode and filters judge the program's own system calls as natively, and never the engine's.
//
// expect work: calls=9 self_flop=9*N
#include "test.h"

#include <linux/audit.h>
#include <stddef.h>
#include <sys/resource.h>

#include "deny.h"

#define N 100000

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define ON(value, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), RETURN(verdict)
#define INSTALL(flags, ...)                                                    \
  do {                                                                         \
    struct sock_filter steps[] = {__VA_ARGS__};                                \
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};    \
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0); \
  } while (0)

static const char* self;

KEEP void work(void) { ADDS(N); }

static void strict(void) {
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
  work();
  CHECK(write(STDOUT_FILENO, "strict\n", 7) == 7);
  syscall(SYS_exit, 3);
}

static void strict_broken(void) {
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL) == 0);
  work();
  syscall(SYS_getpid);
}

static void only_exit(void) {
  INSTALL(0, LOAD(nr), ON(SYS_exit_group, SECCOMP_RET_ALLOW), RETURN(SECCOMP_RET_KILL_PROCESS));
  work();
  _exit(4);
}

// The engine makes this call on its own account too.
static void forbidden_mmap(void) {
  INSTALL(0, LOAD(nr), ON(SYS_mmap, SECCOMP_RET_KILL_PROCESS), RETURN(SECCOMP_RET_ALLOW));
  work();
  map_pages(1, PROT_READ);
}

static void answer_call(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  CHECK(info->si_syscall == SYS_getppid && info->si_errno == 7 && info->si_code == 1);
  CHECK(info->si_arch == AUDIT_ARCH_X86_64 && (greg_t)info->si_call_addr == registers[REG_RIP]);
  CHECK(registers[REG_RAX] == SYS_getppid);
  registers[REG_RAX] = 1234;
}

static void trap(void) {
  const struct sigaction action = {.sa_sigaction = answer_call, .sa_flags = SA_SIGINFO};
  CHECK(sigaction(SIGSYS, &action, NULL) == 0);
  INSTALL(0, LOAD(nr), ON(SYS_getppid, SECCOMP_RET_TRAP | 7), RETURN(SECCOMP_RET_ALLOW));
  deny(SYS_getppid);  // an error ranks below a trap
  CHECK(syscall(SYS_getppid) == 1234 && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER);
  work();
}

// The error is 3 * the first argument + 1.
static void computed_error(void) {
  INSTALL(0, LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpgid, 1, 0),
          RETURN(SECCOMP_RET_ALLOW), LOAD(args[0]), BPF_STMT(BPF_ST, 5),
          BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 1), BPF_STMT(BPF_LDX | BPF_MEM, 5),
          BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
          BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, SECCOMP_RET_ERRNO + 1), BPF_STMT(BPF_RET | BPF_A, 0));
  CHECK(syscall(SYS_getpgid, 5) == -1 && errno == 16);
  const struct sock_fprog no_return = {1, (struct sock_filter[]){LOAD(nr)}};
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &no_return) == -1 && errno == EINVAL);
  work();
}

static pthread_barrier_t filtered;

static void* be_killed(void* unused) {
  pthread_barrier_wait(&filtered);
  work();
  syscall(SYS_getppid);
  _exit(1);
}

static void all_threads(void) {
  pthread_barrier_init(&filtered, NULL, 2);
  const pthread_t thread = start_thread(be_killed, NULL);
  INSTALL(SECCOMP_FILTER_FLAG_TSYNC, LOAD(nr), ON(SYS_getppid, SECCOMP_RET_KILL_THREAD),
          RETURN(SECCOMP_RET_ALLOW));
  pthread_barrier_wait(&filtered);
  join(thread);
}

static void through_exec(void) {
  INSTALL(0, LOAD(nr), ON(SYS_socket, SECCOMP_RET_KILL_PROCESS),
          ON(SYS_timer_create, SECCOMP_RET_KILL_PROCESS), ON(SYS_flock, SECCOMP_RET_KILL_PROCESS),
          ON(SYS_getppid, SECCOMP_RET_ERRNO | EDOM), RETURN(SECCOMP_RET_ALLOW));
  work();
  _exit(execl(self, self, "again", NULL));
}

static int outcome(void (*body)(void)) {
  const pid_t child = fork();
  if (child != 0) return status_of(child);
  body();
  _exit(0);
}

int main(int argc, char** argv) {
  self = argv[0];
  if (argc > 1) {
    work();
    return syscall(SYS_getppid) == -1 && errno == EDOM ? 5 : 1;
  }
  CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  // A container's own filter rules strict mode out.
  if (prctl(PR_GET_SECCOMP) == SECCOMP_MODE_DISABLED) {
    CHECK(outcome(strict) == 3);
    CHECK(outcome(strict_broken) == 128 + SIGKILL);
  } else {
    work();
    work();
  }
  CHECK(outcome(only_exit) == 4);
  CHECK(outcome(forbidden_mmap) == 128 + SIGSYS);
  CHECK(outcome(trap) == 0);
  CHECK(outcome(computed_error) == 0);
  CHECK(outcome(all_threads) == 0);
  CHECK(outcome(through_exec) == 5);
}
