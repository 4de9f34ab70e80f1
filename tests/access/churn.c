// Allocates so often that a plain run stops noting the blocks, in memory that an array had before.
#include <stdlib.h>

#include "test.h"

struct node {
  struct node* next;
  long value;
};

enum { nodes = 100000, length = 10000 };

KEEP long walk_list(const struct node* node) {
  long sum = 0;
  for (; node != NULL; node = node->next) sum += node->value;
  return sum;
}

KEEP long sum_array(const long* array) {
  long sum = 0;
  for (int i = 0; i < length; ++i) sum += array[i];
  return sum;
}

KEEP struct node* push(struct node* next) {
  struct node* node = malloc(sizeof *node);  // @node
  *node = (struct node){next, 0};
  return node;
}

int main(void) {
  struct node* list = NULL;
  for (int i = 0; i < nodes; ++i) list = push(list);
  long* array = calloc(length, sizeof *array);  // @array
  const long sum = sum_array(array);
  free(array);
  for (int i = 0; i < length / 4; ++i) list = push(list);
  return (int)(sum + walk_list(list));
}
