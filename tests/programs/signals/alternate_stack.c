// A handler on an alternate stack finds the program's own mask, stack and program counter.
//
// build: gcc -O2 {-pie|-static}
// expect on_signal: calls=3 self_flop=3
#include "signals.h"

#define SS_AUTODISARM (1U << 31)  // from the kernel's headers; glibc's lack it

extern char after_kill[];
static stack_t alternate;

void kill_self(pid_t pid, int number);
__asm__(ASM_FUNCTION(kill_self) R"(
        mov eax, 62  # kill
        syscall
after_kill:
        ret
)" ASM_END(kill_self));

static int on_alternate(const void* address) {
  return (size_t)((char*)address - (char*)alternate.ss_sp) < alternate.ss_size;
}

static void on_signal(int number, siginfo_t* info, void* argument) {
  const ucontext_t* context = argument;
  stack_t now;
  sigset_t blocked;
  CHECK(sigaltstack(NULL, &now) == 0 && sigprocmask(SIG_BLOCK, NULL, &blocked) == 0);
  CHECK(REGISTERS(context)[REG_RIP] == (greg_t)after_kill && info->si_pid == getpid());
  CHECK(!on_alternate((void*)REGISTERS(context)[REG_RSP]));
  CHECK(context->uc_stack.ss_sp == alternate.ss_sp);
  printf("on it %d %d, flags %x, saved flags %x, mask %lx, saved mask %lx\n", on_alternate(&now),
         on_alternate(context), now.ss_flags, context->uc_stack.ss_flags, blocked.__val[0],
         context->uc_sigmask.__val[0]);
  if (now.ss_flags & SS_ONSTACK) CHECK(sigaltstack(&alternate, NULL) == -1 && errno == EPERM);
  ADD();
}

static void signal_with(int stack_flags, int handler_flags) {
  alternate = use_alternate_stack(stack_flags);
  handle(SIGUSR1, on_signal, handler_flags);
  kill_self(getpid(), SIGUSR1);
  stack_t after;
  CHECK(sigaltstack(NULL, &after) == 0);
  CHECK(after.ss_sp == alternate.ss_sp && after.ss_flags == stack_flags);
}

int main(void) {
  stack_t initial;
  CHECK(sigaltstack(NULL, &initial) == 0 && initial.ss_flags == SS_DISABLE);
  CHECK(sigaltstack(&(stack_t){&initial, 0, 16}, NULL) == -1 && errno == ENOMEM);
  mask(SIG_BLOCK, SIGHUP);
  signal_with(0, SA_ONSTACK);
  signal_with(0, 0);
  signal_with(SS_AUTODISARM, SA_ONSTACK);
}
