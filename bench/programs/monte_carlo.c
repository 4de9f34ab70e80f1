// Prices an option by random walks: calls of the C library's log, cos and exp, and a branch on
// each.
#include <math.h>

#include "workload.h"

enum { walks = 1000, steps = 50 };

static double uniform(void) { return (next_random() + 0.5) / 4294967296.0; }

KERNEL static double price(void) {
  double sum = 0;
  for (int walk = 0; walk < walks; ++walk) {
    double value = 100;
    for (int step = 0; step < steps && value > 80; ++step)
      value *= exp(0.02 * sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform()));
    if (value > 100) sum += value - 100;
  }
  return sum / walks;
}

int main(int argc, char** argv) {
  const double start = cpu_seconds();
  double sum = 0;
  for (long i = repeats_from(argc, argv); i > 0; --i) sum += price();
  print_clock("price", start);
  print_result(sum);
}
