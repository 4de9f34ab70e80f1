#include "engine/core/descriptors.hpp"

#include <sched.h>

#include <cerrno>
#include <csignal>

#include "engine/core/kernel.hpp"

namespace eaves::engine {
namespace {

// Without close_range, which came with Linux 5.9, the lowest few make enough room.
void close_descriptors() {
  constexpr int enough = 64;
  if (system_call(SYS_close_range, 0, ~0U, 0) == 0) return;
  for (int descriptor = 0; descriptor < enough; ++descriptor) system_call(SYS_close, descriptor);
}

// Runs `work` on a temporary thread with an empty descriptor table of its own, so that the
// program's descriptors and file locks are not touched. The caller sleeps meanwhile, which lets the
// temporary thread use the caller's thread-local storage.
bool in_empty_table(const std::function<bool()>& work) {
  struct Task {
    const std::function<bool()>& work;
    bool succeeded = false;
  } task{work};
  const auto run = [](void* argument) {
    Task& own = *static_cast<Task*>(argument);
    close_descriptors();
    own.succeeded = own.work();
    return 0;
  };
  alignas(16) static std::array<std::byte, 64 * kib> stack;
  const std::uint64_t all_signals = ~std::uint64_t{0};
  std::uint64_t mask = 0;
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof mask);
  clone(run, stack.data() + stack.size(),
        CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, &task);
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  return task.succeeded;
}

}  // namespace

rlimit lift_limit(int resource) {
  const rlimit limit = kernel_limit(resource);
  set_kernel_limit(resource, {limit.rlim_max, limit.rlim_max});
  return limit;
}

bool with_spare_descriptors(const std::function<bool()>& work) {
  if (work()) return true;
  if (errno != EMFILE) return false;
  if (in_empty_table(work)) return true;
  // Raising the limit is the last resort, because the program's other threads could exceed it
  // meanwhile. The hard limit is still the one that Eaves started with (thread/limits.hpp).
  const rlimit limit = lift_limit(RLIMIT_NOFILE);
  const bool succeeded = work();
  setrlimit(RLIMIT_NOFILE, &limit);
  return succeeded;
}

}  // namespace eaves::engine
