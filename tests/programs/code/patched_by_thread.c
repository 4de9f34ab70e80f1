// One thread ends another's hot loop by rewriting its jump, as virtual machines do.
#include "test.h"

// inc qword ptr [rdi]; jmp back to the inc; ret
static const unsigned char kSpin[] = {0x48, 0xff, 0x07, 0xeb, 0xfb, 0xc3};
enum { kDisplacement = 4 };

int main(void) {
  static volatile long spins;
  volatile char* code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  memcpy((char*)code, kSpin, sizeof kSpin);
  const pthread_t spinner = start_thread((void* (*)(void*))code, (void*)&spins);
  while (spins < 100000) usleep(1000);
  code[kDisplacement] = 0;
  join(spinner);
}
