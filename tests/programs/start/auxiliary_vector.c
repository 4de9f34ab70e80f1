// The auxiliary vector describes the program, not the engine.
//
// build: gcc -O2 {-pie|-no-pie|-static|-static-pie}
#include "test.h"

#include <link.h>
#include <sys/auxv.h>

extern const Elf64_Ehdr __ehdr_start;
extern char _start[];

static int starts_with_elf_header(unsigned long address) {
  return address && memcmp((void*)address, ELFMAG, SELFMAG) == 0;
}

int main(int argc, char** argv, char** environment) {
  CHECK(getauxval(AT_ENTRY) == (uintptr_t)_start);
  CHECK(getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
  CHECK(getauxval(AT_PHNUM) == __ehdr_start.e_phnum);
  CHECK(starts_with_elf_header(getauxval(AT_SYSINFO_EHDR)));
  CHECK(getauxval(AT_RANDOM) != 0);
  printf("interpreter %d\n", starts_with_elf_header(getauxval(AT_BASE)));
  printf("%s on %s\n", (char*)getauxval(AT_EXECFN), (char*)getauxval(AT_PLATFORM));

  const int plain[] = {AT_PAGESZ, AT_CLKTCK, AT_PHENT, AT_FLAGS,  AT_UID,    AT_EUID,
                       AT_GID,    AT_EGID,   AT_HWCAP, AT_HWCAP2, AT_SECURE, AT_MINSIGSTKSZ};
  for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
    printf("%d = %lx\n", plain[i], getauxval(plain[i]));

  CHECK(environment == argv + argc + 1);
  CHECK((uintptr_t)argv % 16 == 8);
}
