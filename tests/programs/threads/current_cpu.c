// sched_getcpu, which reads the thread's rseq area, names the CPU that the thread is pinned to.
//
// build: gcc -O2 {-pie|-static}
#include "test.h"

#include <sys/rseq.h>

static void* visit_cpus(void* unused) {
  cpu_set_t allowed, one;
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(sched_getcpu() == cpu);
  }
  printf("%d CPUs\n", CPU_COUNT(&allowed));
  return NULL;
}

int main(void) {
  join(start_thread(visit_cpus, NULL));
  join(start_thread(visit_cpus, NULL));
  visit_cpus(NULL);
}
