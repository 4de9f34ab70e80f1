// cases NAME [ARGUMENT]: runs one of the functions below. Each spends CPU time by its thread's own
// clock, so that the times hold on a busy machine too.
#include "test.h"

#include <dlfcn.h>
#include <threads.h>

static volatile long sink;
static char* argument;

#define NO_TAIL_CALL() (++sink)

KEEP void burn(long milliseconds) { BURN_MS(milliseconds); }

static inline __attribute__((always_inline)) void inlined(void) {
  BURN_MS(200);  // @inlined
}

KEEP void heavy(void) {
  burn(300);
  NO_TAIL_CALL();
}

KEEP void light(void) { burn(100); }

KEEP void shares(void) {
  heavy();
  light();
  inlined();
}

KEEP void nest(void) {
  for (long end = cpu_ns() + 200000000; cpu_ns() < end;) {  // @outer
    sink = getpid();                     // or the two loops could share their first instruction
    for (long i = 0; i < 100000; i++) {  // @inner
      switch ((i + sink) % 6) {
        case 0: ADD(); break;
        case 1: sink += 3; break;
        case 2: sink ^= i; break;
        case 3: sink *= 5; break;
        case 4: sink -= i; break;
        case 5: sink >>= 1; break;
      }
    }
  }
}

// The same work in every run.
KEEP void add(long count) { ADDS(count); }
KEEP void twice(void) { add(200000000); }
KEEP void fixed(void) {
  twice();
  add(100000000);
  if (getenv("DETOUR")) light();
  NO_TAIL_CALL();
}

KEEP long tree(int depth) {
  if (depth == 0) return sink;
  const long left = tree(depth - 1);
  return tree(depth - 1) * left + sink;
}

KEEP void recursion(void) {
  for (long end = cpu_ns() + atol(argument) * 1000000; cpu_ns() < end;) tree(16);
}

KEEP void descend(int depth) {
  depth > 0 ? descend(depth - 1) : burn(100);
  NO_TAIL_CALL();
}

KEEP void deep(void) { descend(20000); }

// Its unwind entry does not tell that it has moved the stack pointer, and leads to a wild address.
void misdescribed(long count);
__asm__(ASM_FUNCTION(misdescribed) ".cfi_def_cfa rax, 16; mov rax, 0x7ffffffff000; push rax\n"
                                   "1: dec rdi; jnz 1b; pop rax; ret" ASM_END(misdescribed));

KEEP void wrong_tables(void) {
  for (long end = cpu_ns() + 100000000; cpu_ns() < end;) misdescribed(1000000);
}

KEEP void* worker(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  burn(100);
  return unused;
}

KEEP int c11_worker(void* unused) {
  burn(100);
  return 7;
}

KEEP void threads(void) {
  pthread_t first = start_thread(worker, NULL);
  thrd_t second;
  int result;
  CHECK(thrd_create(&second, c11_worker, NULL) == thrd_success);
  CHECK(thrd_join(second, &result) == thrd_success && result == 7);
  join(first);
}

KEEP void* brief(void* unused) {
  burn(5);
  return unused;
}

KEEP void many_threads(void) {
  for (int i = 0; i < 40; i++) join(start_thread(brief, NULL));
}

KEEP void children(void) {
  pid_t child = fork();
  if (child == 0) {
    heavy();
    execl("/proc/self/exe", "cases", "light", NULL);
  }
  CHECK(status_of(child) == 0);
}

KEEP void handler(int signal) {
  burn(100);
  NO_TAIL_CALL();
}

KEEP void* endless(void* unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;;) ADD();
}

KEEP void signals(void) {
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  signal(SIGPROF, handler);
  raise(SIGPROF);
  for (int i = 0; i < 2; i++) {
    pthread_t thread = start_thread(endless, NULL);
    CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
  }
  light();
}

// What a handler that took a lock would wait for.
KEEP void locks(void) {
  for (long end = cpu_ns() + 300000000; cpu_ns() < end;) {
    void* library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(library != NULL && dlclose(library) == 0);
    void* volatile block = malloc(100000);
    free(block);
  }
}

KEEP void plugin(void) {
  void* library = dlopen(argument, RTLD_NOW);
  CHECK(library != NULL);
  ((void (*)(void))dlsym(library, "heavy"))();
  dlclose(library);
}

KEEP void kernel(void) {
  static char buffer[1 << 20];
  const int zero = open("/dev/zero", O_RDONLY);
  for (long end = cpu_ns() + 300000000; cpu_ns() < end;) CHECK(read(zero, buffer, 1 << 20) > 0);
}

KEEP void openmp(void) {
#pragma omp parallel num_threads(2)
  burn(100);
  NO_TAIL_CALL();
}

KEEP void waits(void) {
  heavy();
  puts("ready");
  fflush(stdout);
  pause();
}

int main(int argc, char** argv) {
  argument = argv[2];
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()
  CASE(shares);
  CASE(light);
  CASE(nest);
  CASE(fixed);
  CASE(recursion);
  CASE(deep);
  CASE(wrong_tables);
  CASE(threads);
  CASE(many_threads);
  CASE(children);
  CASE(signals);
  CASE(locks);
  CASE(plugin);
  CASE(kernel);
  CASE(openmp);
  CASE(waits);
}
