// The engine's one lock. The C library never learns of the program's threads, so its own locks
// would do nothing, and all threads share its one thread-local block: whoever allocates, throws or
// reads errno must hold this.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

inline void wait_while(const std::atomic<std::uint32_t>& futex, std::uint32_t value) {
  system_call(SYS_futex, &futex, FUTEX_WAIT_PRIVATE, value, nullptr);
}

inline void wake(const std::atomic<std::uint32_t>& futex,
                 int threads = std::numeric_limits<int>::max()) {
  system_call(SYS_futex, &futex, FUTEX_WAKE_PRIVATE, threads);
}

class Lock {
 public:
  void lock() {
    // The lock is held for microseconds, which is less than it takes to fall asleep and wake up.
    for (int spin = 0; spin < spins; ++spin) {
      std::uint32_t expected = open;
      if (state_ == open && state_.compare_exchange_weak(expected, held)) return;
      __builtin_ia32_pause();
    }
    while (state_.exchange(awaited) != open) wait_while(state_, awaited);
  }

  void unlock() {
    if (state_.exchange(open) == awaited) wake(state_, 1);
  }

 private:
  enum State : std::uint32_t { open, held, awaited };
  static constexpr int spins = 200;

  std::atomic<std::uint32_t> state_ = open;
};

using Locked = std::lock_guard<Lock>;

}  // namespace eaves::engine
