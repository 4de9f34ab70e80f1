// Reads the calling thread's CPU clock without influencing the scheduler.
//
// Reading CLOCK_THREAD_CPUTIME_ID makes the kernel notice that the thread's time slice is over. On
// a busy machine, slices would then end at samples, and the program's phases would fall into step
// with them. So the wall clock is used instead for as long as the thread has not been switched out.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class CpuClock {
 public:
  struct Paging {
    std::int64_t faults = 0;      // of the thread
    std::int64_t peak_pages = 0;  // the most that its process has had resident
  };

  // The result never decreases. A signal handler must not call this during another call.
  std::int64_t now_ns() {
    // A hypervisor can take the CPU away unnoticed, so the wall clock is trusted only this long.
    constexpr std::int64_t longest_estimate_ns = 20'000'000;
    const std::int64_t wall_ns = engine::now_ns(CLOCK_MONOTONIC);
    rusage usage{};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    paging_ = {usage.ru_minflt + usage.ru_majflt, usage.ru_maxrss / kib_per_page};
    // A process inherits the peak of what it was before execve. Until that has been passed, each
    // fault may have raised its own peak.
    if (first_peak_pages_ == 0) first_peak_pages_ = paging_.peak_pages;
    if (paging_.peak_pages == first_peak_pages_)
      paging_.peak_pages = std::min(paging_.peak_pages, paging_.faults);
    const std::int64_t switches = usage.ru_nvcsw + usage.ru_nivcsw;
    if (std::exchange(switches_, switches) == switches && wall_ns - wall_ns_ < longest_estimate_ns)
      return latest_ns_ = std::max(latest_ns_, cpu_ns_ + wall_ns - wall_ns_);
    cpu_ns_ = engine::now_ns(CLOCK_THREAD_CPUTIME_ID);
    wall_ns_ = engine::now_ns(CLOCK_MONOTONIC);
    return latest_ns_ = std::max(latest_ns_, cpu_ns_);
  }

  // As of the last now_ns().
  [[nodiscard]] Paging paging() const { return paging_; }

 private:
  static constexpr std::int64_t kib_per_page = page_bytes / kib;

  std::int64_t first_peak_pages_ = 0;
  Paging paging_;
  std::int64_t switches_ = -1;
  std::int64_t cpu_ns_ = 0;  // both clocks at the last real reading of the CPU clock
  std::int64_t wall_ns_ = 0;
  std::int64_t latest_ns_ = 0;
};

}  // namespace eaves::engine
