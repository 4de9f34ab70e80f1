// Fibonacci numbers the slow way: hardly anything but calls and returns.
#include "workload.h"

KERNEL static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char** argv) {
  double sum = 0;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) sum += fibonacci(28);
  print_clock("fibonacci", start);
  print_result(sum);
}
