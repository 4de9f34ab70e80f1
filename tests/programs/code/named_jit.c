// A JIT compiler that names its code in the way that its first argument says: `map`, `dump` or
// `gdb`. For `gdb`, the second argument is an object file with a function that refers to nothing
// else.
//
// driver: test_jit_names.py
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test.h"

#define N 20000

struct jit_code_entry {
  struct jit_code_entry *next, *previous;
  const char* file;
  uint64_t size;
};
struct {
  uint32_t version, action;
  struct jit_code_entry *relevant, *first;
} __jit_debug_descriptor = {1};                             // NOLINT: GDB fixes this name
KEEP void __jit_debug_register_code(void) { __asm__(""); }  // NOLINT: and this one

// addsd xmm0, xmm0; mulsd xmm0, xmm0; ret
static const unsigned char two_flops[] = {0xf2, 0x0f, 0x58, 0xc0, 0xf2, 0x0f, 0x59, 0xc0, 0xc3};

static void write_map(const char* code) {
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "no entry\n%lx %zx double shapes.Mesh.area(int, int)\n12", (long)code,
          sizeof two_flops);
  fclose(map);
  puts(path);
}

#define PUT(type, ...) fwrite((type[]){__VA_ARGS__}, sizeof(type[]){__VA_ARGS__}, 1, dump)

static void write_dump(const char* code) {
  FILE* dump = fopen("jit-1.dump", "w+");
  PUT(uint32_t, 0x4a695444, 1, 40, EM_X86_64, 0, getpid(), 0, 0, 0, 0);
  PUT(uint32_t, 2, 16 + 16 + 2 * (16 + sizeof "/area.js"), 0, 0);
  PUT(uint64_t, (uint64_t)code, 2);
  for (uint64_t i = 0; i < 2; ++i) {
    PUT(uint64_t, (uint64_t)code + 4 * i, 7 + i);
    fwrite("/area.js", sizeof "/area.js", 1, dump);
  }
  PUT(uint32_t, 0, 16 + 40 + sizeof "JS:*area /area.js:6:1" + sizeof two_flops, 0, 0, getpid(), 0);
  PUT(uint64_t, (uint64_t)code, (uint64_t)code, sizeof two_flops, 1);
  fwrite("JS:*area /area.js:6:1", sizeof "JS:*area /area.js:6:1", 1, dump);
  fwrite(two_flops, sizeof two_flops, 1, dump);
  PUT(uint32_t, 0, 1000, 0);  // a record that is cut short
  fflush(dump);
  (void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

static void load_object(char* code, const char* path) {
  static _Alignas(8) char file[1 << 16];
  static struct jit_code_entry entry = {.file = file};
  entry.size = read(open(path, O_RDONLY), file, sizeof file);
  Elf64_Shdr* section = (Elf64_Shdr*)(file + ((Elf64_Ehdr*)file)->e_shoff);
  while ((section->sh_flags & SHF_EXECINSTR) == 0) ++section;
  memcpy(code, file + section->sh_offset, section->sh_size);
  section->sh_addr = (Elf64_Addr)code;
  __jit_debug_descriptor.action = 1;
  __jit_debug_descriptor.relevant = __jit_debug_descriptor.first = &entry;
  __jit_debug_register_code();
}

int main(int count, char** arguments) {
  char* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, two_flops, sizeof two_flops);
  if (strcmp(arguments[1], "map") == 0) write_map(code);
  if (strcmp(arguments[1], "dump") == 0) write_dump(code);
  // Each further object takes the place of the one before.
  for (int object = 2; object == 2 || object < count; ++object) {
    if (object < count) load_object(code, arguments[object]);
    for (int i = 0; i < N; ++i) ((double (*)(double))code)(0);
  }
}
