// The cases of a switch lie inside the loop around it, and are not functions.
//
// build: {gcc|clang} -O1 {-fPIE -pie|-fno-pie -no-pie}
// oracle: yes
// expect interpret: calls=1 contexts=1 self_flop=N//6*21
// expect loop in interpret: calls=1 total_flop=N//6*21
#include "test.h"

#define N 6000

KEEP void interpret(const char* code) {
  for (int i = 0; i < N; i++) {
    switch (code[i]) {
      case 0: ADDS(1); break;
      case 1: ADDS(2); break;
      case 2: ADDS(3); break;
      case 3: ADDS(4); break;
      case 4: ADDS(5); break;
      case 5: ADDS(6); break;
    }
  }
}

int main(void) {
  static char code[N];
  for (int i = 0; i < N; i++) code[i] = i % 6;
  interpret(code);
}
