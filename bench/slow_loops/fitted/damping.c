// Floats meet constants that are doubles. Those of the twin are floats.
//
// limit: throughput
// rule: conversion
// slow: -O2
#include "../slow.h"

#ifdef FIXED
typedef float Constant;
#else
typedef double Constant;
#endif
enum { size = 2048 };
static float x[size], y[size];

KERNEL void damp(float* restrict out, const float* restrict in, int count) {
  for (int i = 0; i < count; ++i) out[i] = (float)((Constant)0.9 * out[i] + (Constant)0.1 * in[i]);
}

int main(void) {
  for (int i = 0; i < size; ++i) x[i] = 1;
  for (int left = 350000; left > 0; --left) damp(y, x, size);
  return print(y[1]);
}
