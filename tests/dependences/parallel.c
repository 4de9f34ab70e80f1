// Loops in and around OpenMP regions.
enum { n = 4096, steps = 20, updates = 200000 };

double a[n], b[n], total;

__attribute__((noipa)) static void smooth(double* to, const double* from) {
#pragma omp parallel for num_threads(2)
  for (int i = 1; i < n - 1; ++i) to[i] = (from[i - 1] + from[i + 1]) / 2;  // @smooth
}

// Both threads update one variable, so that the compiler's compare-and-swap has to be retried.
__attribute__((noipa)) static void contend(void) {
#pragma omp parallel num_threads(2)
  for (int i = 0; i < updates; ++i) {  // @updates
#pragma omp atomic
    total += 1;
  }
}

int main(int argc, char** argv) {
  (void)argv;
  for (int step = 0; step < steps * argc; ++step) {  // @steps
    smooth(b, a);
    smooth(a, b);
  }
  contend();
  return total == 2 * updates ? 0 : 1;
}
