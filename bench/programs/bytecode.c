// A stack machine that runs a random program, with a switch to dispatch and a call for each
// product.
#include "workload.h"

enum { length = 4096, depth = 64 };

KERNEL static uint64_t product(uint64_t a, uint64_t b) { return a * (b | 1); }

KERNEL static uint64_t interpret(const unsigned char* code, uint64_t seed) {
  uint64_t stack[depth] = {seed};
  unsigned top = 0;
  for (int i = 0; i < length; ++i) {
    uint64_t* value = &stack[top % depth];
    const uint64_t below = stack[(top - 1) % depth];
    switch (code[i]) {
      case 0: stack[++top % depth] = (uint64_t)i; break;
      case 1: --top; break;
      case 2: *value += below; break;
      case 3: *value ^= below >> 3; break;
      case 4: *value = product(*value, below); break;
      case 5: *value = ~*value; break;
      default: *value = *value < below ? *value : below + 1;
    }
  }
  return stack[top % depth];
}

int main(int argc, char** argv) {
  static unsigned char code[length];
  for (int i = 0; i < length; ++i) code[i] = (unsigned char)(next_random() % 7);
  const double start = cpu_seconds();
  uint64_t value = 1;
  for (long i = repeats_from(argc, argv); i > 0; --i) value += interpret(code, value);
  print_clock("interpret", start);
  print_result((double)(value % 1000003));
}
