// A very small just-in-time compiler.
#pragma once

#include "test.h"

typedef int (*Generated)(void);

// Writes a function that does `flops` additions and returns that number.
static inline void generate(char* code, int flops) {
  static const char kClear[] = {0x0f, 0x57, 0xc0};      // xorps xmm0, xmm0
  static const char kAdd[] = {0xf2, 0x0f, 0x58, 0xc0};  // addsd xmm0, xmm0
  code = mempcpy(code, kClear, sizeof kClear);
  for (int i = 0; i < flops; i++) code = mempcpy(code, kAdd, sizeof kAdd);
  *code++ = 0xb8;  // mov eax, flops
  code = mempcpy(code, &flops, sizeof flops);
  *code = 0xc3;  // ret
}

static inline void call_generated(char* code, int times, int flops) {
  for (int i = 0; i < times; i++) CHECK(((Generated)code)() == flops);
}
