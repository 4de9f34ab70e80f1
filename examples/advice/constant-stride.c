// Moving the particles needs two of their sixteen fields. The twin has an array for each field.
//
// constant-stride slow: gcc -O3 -march=haswell
// constant-stride fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { count = 20000 };

#ifdef FIXED
struct {
  double position[count], velocity[count], others[14][count];
} particles;
#define FIELD(name, i) particles.name[i]
#else
struct {
  double position, velocity, others[14];
} particles[count];
#define FIELD(name, i) particles[i].name
#endif

KERNEL void move(double step) {
  for (int i = 0; i < count; ++i) FIELD(position, i) += step * FIELD(velocity, i);
}

int main(int argc, char** argv) {
  for (int i = 0; i < count; ++i) FIELD(velocity, i) = i;
  for (long left = repeats(argc, argv, 1.5e4); left > 0; --left) move(0.5);
  return print(FIELD(position, 1));
}
