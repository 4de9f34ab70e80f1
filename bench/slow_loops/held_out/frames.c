// Each frame of a film gets a new buffer. The twin has one for all.
//
// limit: page-faults
// rule: page-faults
#include "../slow.h"

enum { pixels = 12000000 };

KERNEL float render(float* frame, float time) {
  for (int i = 0; i < pixels; ++i) frame[i] = time * (float)(i & 1023);
  return frame[(int)time + 5];
}

int main(void) {
  float* frame = NULL;
  double sum = 0;
  for (int time = 0; time < 30; ++time) {
    if (!frame) frame = malloc(pixels * sizeof(float));
    sum += render(frame, (float)time);
#ifndef FIXED
    free(frame);
    frame = NULL;
#endif
  }
  free(frame);
  return print(sum);
}
