// Set-up, a solver in ten steps, and tidying, marked in the way that a macro chooses.
#include <stdio.h>

#include "work.h"

#if defined(BY_HEADER)
#include <eaves.h>
#define START eaves_resume()
#define STOP eaves_pause()

#elif defined(BY_REGION)
#include <eaves.h>
#define START eaves_begin("solver")
#define STOP eaves_end("solver")

#elif defined(BY_SSC)
#define SSC_MARK(tag) __asm__ volatile("movl %0, %%ebx; .byte 0x64, 0x67, 0x90" ::"i"(tag) : "ebx")
#define START SSC_MARK(0x111)
#define STOP       \
  SSC_MARK(0x222); \
  SSC_MARK(0x333)

#elif defined(BY_LIKWID)
#define LIKWID_PERFMON
#include <likwid-marker.h>
#define START LIKWID_MARKER_START("solver")
#define STOP LIKWID_MARKER_STOP("solver")

#elif defined(BY_MPI)
#include <mpi.h>
#define START MPI_Pcontrol(1)
#define STOP       \
  MPI_Pcontrol(0); \
  MPI_Pcontrol(2)

#elif defined(BY_ITT)
#include <dlfcn.h>
#include <stdlib.h>
// What ITT's static part does.
static void notify(const char* function) {
  const char* path = getenv("INTEL_LIBITTNOTIFY64");
  if (path != NULL) ((void (*)(void))dlsym(dlopen(path, RTLD_LAZY), function))();
}
#define START notify("__itt_resume")
#define STOP notify("__itt_pause")

#else
#define START
#define STOP
#endif

int main(void) {
#ifdef BY_MPI
  MPI_Init(NULL, NULL);
#endif
#ifdef PAUSES_ITSELF
  STOP;
#endif
  set_up(70000);
  for (int step = 0; step < 10; step++) {
    START;
    solve(5000);
    STOP;
    tidy(300);
  }
#ifdef BY_MPI
  MPI_Finalize();
#endif
  puts("solved");
  return 0;
}
