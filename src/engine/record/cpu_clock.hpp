// The calling thread's CPU clock, read so that the reading does not steer the scheduler.
//
// Reading CLOCK_THREAD_CPUTIME_ID makes the kernel notice that the thread's time slice is over. On
// a busy machine a sampler would thus end slices at its own samples, and the program's phases would
// fall into step with them. So while the thread has not been switched out, the wall clock stands
// in.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class CpuClock {
 public:
  // It never goes back. No signal handler may call it while another call is under way.
  std::int64_t now_ns() {
    // A hypervisor can take the CPU away without a switch, so the wall clock is trusted only so
    // long.
    constexpr std::int64_t longest_guess_ns = 20'000'000;
    const std::int64_t wall_ns = engine::now_ns(CLOCK_MONOTONIC);
    rusage usage{};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    const std::int64_t switches = usage.ru_nvcsw + usage.ru_nivcsw;
    if (std::exchange(switches_, switches) == switches && wall_ns - wall_ns_ < longest_guess_ns)
      return latest_ns_ = std::max(latest_ns_, cpu_ns_ + wall_ns - wall_ns_);
    cpu_ns_ = engine::now_ns(CLOCK_THREAD_CPUTIME_ID);
    wall_ns_ = engine::now_ns(CLOCK_MONOTONIC);
    return latest_ns_ = std::max(latest_ns_, cpu_ns_);
  }

 private:
  std::int64_t switches_ = -1;
  std::int64_t cpu_ns_ = 0;  // at the last true reading
  std::int64_t wall_ns_ = 0;
  std::int64_t latest_ns_ = 0;
};

}  // namespace eaves::engine
