#include "cli/large_stack.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/other_stack.hpp"

namespace eaves::cli {

// The work stays on the main thread, since `eaves` forks and takes signals there.
int with_large_stack(const std::function<int()>& work) {
  constexpr std::size_t stack_bytes = 8 << 20;
  constexpr std::size_t guard_bytes = 1 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  if (limit.rlim_cur >= stack_bytes) return work();

  pthread_attr_t for_threads;
  pthread_attr_init(&for_threads);
  pthread_attr_setstacksize(&for_threads, stack_bytes);
  pthread_setattr_default_np(&for_threads);
  pthread_attr_destroy(&for_threads);

  void* const stack = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return work();
  mprotect(stack, guard_bytes, PROT_NONE);

  int status = 0;
  run_on_stack({static_cast<std::byte*>(stack), guard_bytes + stack_bytes},
               [&] { status = work(); });
  return status;
}

}  // namespace eaves::cli
