// A program is counted alike however it was linked.
//
// build: {gcc|clang} -O2 {-fPIE -pie|-fno-pie -no-pie|-static|-fPIE -static-pie}
// oracle: yes
// exit: 3
// expect main > work: calls=2 self_flop=2*N self_bytes=2*8
// expect loop in work: calls=2 iterations=2*N
// expect summary: flop=2*N flop_dp=2*N flop_sp=0
#include "test.h"

#define N 3000

KEEP void work(void) { ADDS(N); }

int main(void) {
  work();
  work();
  puts("done");
  return 3;
}
