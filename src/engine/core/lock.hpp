// The engine's one lock. The engine's C library never learns of the program's threads, so its own
// locks do nothing and all threads share one block of thread-local storage. Code that allocates,
// throws or reads errno must therefore hold this lock.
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
      std::uint32_t expected = unlocked;
      if (state_ == unlocked && state_.compare_exchange_weak(expected, locked)) return;
      __builtin_ia32_pause();
    }
    while (state_.exchange(contended) != unlocked) wait_while(state_, contended);
  }

  void unlock() {
    if (state_.exchange(unlocked) == contended) wake(state_, 1);
  }

 private:
  enum State : std::uint32_t { unlocked, locked, contended };
  static constexpr int spins = 200;

  std::atomic<std::uint32_t> state_ = unlocked;
};

using Locked = std::lock_guard<Lock>;

}  // namespace eaves::engine
