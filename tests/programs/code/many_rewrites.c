// Code is rewritten or reloaded as often as the second argument says: in place, through mprotect,
// or by dlopen. Each version returns its own constant, and has one FLOP or two in turn.
//
// build: gcc -O1
// library: gcc -O1
// driver: test_many_rewrites.py
#include "test.h"

#ifdef LIBRARY

int loaded(int round) {
  ADDS(3);
  return round;
}

#else

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { all_rights = PROT_READ | PROT_WRITE | PROT_EXEC };

static int rewrite_and_call(unsigned char* code, int round, int protects) {
  static const unsigned char addsd[] = {0xf2, 0x0f, 0x58, 0xc0};
  if (protects) mprotect(code, 4096, PROT_READ | PROT_WRITE);
  unsigned char* at = code;
  for (int i = 0; i <= round / 3 % 2; ++i)
    at = (unsigned char*)memcpy(at, addsd, sizeof addsd) + sizeof addsd;
  at[0] = 0xb8;  // mov eax, round
  memcpy(at + 1, &round, sizeof round);
  at[5] = 0xc3;
  if (protects) mprotect(code, 4096, PROT_READ | PROT_EXEC);
  return ((int (*)(void))code)();
}

static int load_and_call(const char* path, int round) {
  void* library = dlopen(path, RTLD_NOW);
  const int result = ((int (*)(int))dlsym(library, "loaded"))(round);
  dlclose(library);
  return result;
}

int main(int count, char** arguments) {
  const char* how = arguments[count - 1];
  unsigned char* code = mmap(NULL, 4096, all_rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int round = 0; round < atoi(arguments[2]); ++round) {
    const int result = strcmp(how, "dlopen") == 0
                           ? load_and_call(arguments[1], round)
                           : rewrite_and_call(code, round, strcmp(how, "mprotect") == 0);
    if (result != round) return 1;
  }
  FILE* status = fopen("/proc/self/status", "r");
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, "VmHWM:", 6) == 0) fputs(line + 6, stdout);
}

#endif
