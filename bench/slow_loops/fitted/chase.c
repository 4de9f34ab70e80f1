// A list whose nodes lie anywhere in DRAM. Those of the twin lie in order.
//
// limit: memory-latency
// rule: memory-latency
#include "../slow.h"

enum { size = 2000000 };
typedef struct Node {
  struct Node* next;
  double values[7];
} Node;

KERNEL double walk(const Node* node, long steps) {
  double sum = 0;
  for (; steps > 0; --steps, node = node->next) sum += node->values[0];
  return sum;
}

int main(void) {
  int* order = shuffled(size);
#ifdef FIXED
  for (int i = 0; i < size; ++i) order[i] = i;
#endif
  Node* nodes = aligned_alloc(64, size * sizeof(Node));
  for (int i = 0; i < size; ++i) nodes[order[i]] = (Node){&nodes[order[(i + 1) % size]], {1}};
  return print(walk(nodes, 3L * size));
}
