// Arrays of each thread, also in a library from dlopen(), and arrays from one wrapper of malloc.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define N 1024

__attribute__((noinline)) static void* make(void) {
  void* block = calloc(N, sizeof(double));  // @wrapper
  if (block == NULL) abort();
  return block;
}

#ifdef LIBRARY
static _Thread_local volatile double plugin_data[N];

void plugin(void) {
  for (int i = 0; i < N; ++i) plugin_data[i] = i;  // @plugin
}
#else
_Thread_local volatile double initialised[N] = {1};
_Thread_local volatile double zeroed[N];
static void (*plugin)(void);

static void* work(void* result) {
  for (int i = 0; i < N; ++i) zeroed[i] = initialised[i];  // @own
  plugin();
  return result;
}

int main(int argc, char** argv) {
  plugin = (void (*)(void))dlsym(dlopen(argv[argc - 1], RTLD_NOW), "plugin");
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  work(NULL);

  volatile double* from = make();               // @from
  volatile double* to = make();                 // @to
  for (int i = 0; i < N; ++i) to[i] = from[i];  // @copy
}
#endif
