// A list's nodes lie scattered over 32 MB. The twin stores them in the order of the list.
//
// memory-latency slow: gcc -O3 -march=haswell
// memory-latency fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 1 << 19 };
static struct Node {
  struct Node* next;
  long mass, others[6];
} nodes[size] __attribute__((aligned(64)));

KERNEL long total_mass(const struct Node* node) {
  long sum = 0;
  for (; node != NULL; node = node->next) sum += node->mass;
  return sum;
}

// Where the list's node with this number lies.
static struct Node* place(unsigned number) {
#ifndef FIXED
  number = number * 2654435761U % size;
  number = (number ^ number >> 9) * 2654435761U % size;
#endif
  return &nodes[number];
}

int main(int argc, char** argv) {
  for (unsigned i = 0; i < size; ++i)
    *place(i) = (struct Node){i + 1 < size ? place(i + 1) : NULL, i};
  double sum = 0;
  for (long left = repeats(argc, argv, 20); left > 0; --left) sum += (double)total_mass(place(0));
  return print(sum);
}
