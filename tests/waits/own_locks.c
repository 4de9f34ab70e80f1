// Two threads each take a lock of their own very often, by the same call.
#include <omp.h>

int main(void) {
#pragma omp parallel num_threads(2)
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (int turn = 0; turn < 2000000; ++turn) {
      omp_set_lock(&lock);
      omp_unset_lock(&lock);
    }
  }
}
