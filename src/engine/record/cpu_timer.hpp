// Sends a thread a signal once its CPU clock has reached a deadline, without ever interrupting one
// of the program's system calls.
//
// The kernel checks timers on a CPU clock only at its own tick, 100 to 1000 times a second. That is
// too coarse for short functions and processes, and on a busy machine it aliases with the
// scheduler, which runs on the same tick. So the signal comes from a high-resolution timer on the
// wall clock, which is set again if the thread has not had the CPU for all of that time.
//
// Such a timer would interrupt a call that sleeps, so it is stopped around system calls. That takes
// about 3 µs. A thread that makes calls often therefore uses a timer on its CPU clock instead,
// if the kernel fires that only on the way back to user mode (core/kernel_features.hpp).
//
// Only the owning thread uses a CpuTimer, but its signal handler may do so at any point.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "engine/record/cpu_clock.hpp"

namespace eaves::engine {

class CpuTimer {
 public:
  // Returns false if the kernel gives no timer.
  [[nodiscard]] bool create(int signal);
  void destroy();
  [[nodiscard]] bool has_sent(const siginfo_t& info) const {
    return info.si_code == SI_TIMER && info.si_value.sival_ptr == this;
  }

  // Reads the thread's CPU clock. The arguments of set() are times on that clock.
  std::int64_t cpu_ns() { return clock_.now_ns(); }
  [[nodiscard]] CpuClock::Paging paging() const { return clock_.paging(); }
  void set(std::int64_t now_ns, std::int64_t deadline_ns);
  // Tells the signal handler whether the deadline has come. If so, the handler must call set().
  [[nodiscard]] bool has_expired();
  // How much of the thread's time the kernel has spent on delivering the current signal.
  [[nodiscard]] std::int64_t delivery_ns() const;

  // These two bracket a system call. end_call() returns the same as has_expired().
  void begin_call();
  [[nodiscard]] bool end_call();

 private:
  enum class State : std::uint8_t { off, on_wall_clock, on_cpu_clock };

  int create_on(clockid_t clock);
  void arm(std::int64_t now_ns);

  CpuClock clock_;
  int signal_ = 0;
  int wall_timer_ = -1;
  int cpu_timer_ = -1;  // made when it is first needed
  std::atomic<State> state_ = State::off;
  std::atomic<bool> is_in_call_ = false;  // while set, `state_` does not change
  std::int64_t set_ns_ = 0;
  std::int64_t deadline_ns_ = 0;
  std::int64_t wall_deadline_ns_ = 0;  // on CLOCK_MONOTONIC
  std::int64_t calls_ = 0;             // system calls since set()
  bool makes_many_calls_ = false;
};

}  // namespace eaves::engine
