// N additions, a child that is started in one of five ways and followed, and N more.
//
// build: gcc -O2 -DSTART={by_vfork|by_posix_spawn|by_system|by_raw_clone|by_fork}
// build: gcc -O2 -DSTART=by_vfork -static
// expect main: self_flop=2*N
// expect main > in_child: calls=1 self_flop=7
#include "test.h"

#include <spawn.h>

#define N 10000

int by_vfork(char** command) {
  const pid_t child = vfork();
  if (child == 0) _exit(execv(command[0], command));
  return status_of(child);
}

int by_fork(char** command) {
  const pid_t child = fork();
  if (child == 0) _exit(execv(command[0], command));
  return status_of(child);
}

int by_posix_spawn(char** command) {
  pid_t child;
  CHECK(posix_spawn(&child, "/missing", NULL, NULL, command, environ) == ENOENT);
  CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
  return status_of(child);
}

int by_system(char** command) {
  setenv("SELF", command[0], 1);
  return WEXITSTATUS(system("\"$SELF\" child"));
}

// With no stack given, the child runs on its parent's.
int by_raw_clone(char** command) {
  long child = SYS_clone;
  __asm__ volatile("syscall"
                   : "+a"(child)
                   : "D"(CLONE_VM | CLONE_VFORK | SIGCHLD), "S"(0)
                   : "rcx", "r11", "memory");
  if (child == 0) _exit(execv(command[0], command));
  return status_of(child);
}

KEEP void in_child(void) { ADDS(7); }

int main(int argc, char** argv) {
  if (argc > 1) {
    in_child();
    return 5;
  }
  ADDS(N);
  CHECK(START((char*[]){argv[0], "child", NULL}) == 5);
  ADDS(N);
}
