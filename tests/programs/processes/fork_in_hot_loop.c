// Parent and child both finish the hot loop that the fork was called from.
//
// expect main: self_flop=N+N//2
#include "test.h"

#define N 20000

int main(void) {
  pid_t child = 0;
  for (int i = 0; i < N; i++) {
    if (i == N / 2) child = fork();
    ADD();
  }
  return child ? status_of(child) : 0;
}
