// Books one thread's time to instructions and contexts. Only that thread uses it: from its signal
// handler, or with sampling unable to get in between.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <string>
#include <utility>

#include "capture/format.hpp"
#include "engine/record/cpu_timer.hpp"
#include "engine/record/growing_file.hpp"
#include "engine/record/journal.hpp"
#include "engine/record/sampling_rate.hpp"

namespace eaves::engine {

class TimeRecorder {
 public:
  void open(const Journal& journal, const std::string& path, Range room);
  void close() { file_.close(); }
  [[nodiscard]] bool holds(Address address) const { return file_.holds(address); }

  // Starts and stops a timer that sends `signal` to the calling thread as it uses CPU time.
  void start_sampling(int signal);
  void stop_sampling();
  // After stop_sampling(), if no thread will follow: what is left is the engine's own.
  void add_remainder() { header().own_ns += std::exchange(carried_ns_, 0); }
  [[nodiscard]] bool is_tick(const siginfo_t& info) const { return timer_.has_sent(info); }

  // On a tick. Calls take_sample() if one is due.
  template <typename Sample>
  void tick(Sample take_sample) {
    if (!timer_.has_expired()) return;
    delivery_ns_ = timer_.delivery_ns();
    take_sample();
    schedule();
  }
  // Around a system call that a signal could interrupt.
  void begin_call() { timer_.begin_call(); }
  template <typename Sample>
  void end_call(Sample take_sample) {
    if (!timer_.end_call()) return;
    take_sample();
    schedule();
  }

  // Each books the CPU time since the last sample. `probe` is the kind of probe that it fell in.
  void sample(capture::ContextId context, Address instruction,
              std::int64_t ProbeTime::*probe = nullptr);
  void sample_own();
  // Keeps so much of the time since the last sample from the next. No sample may get in between.
  void add_own(std::int64_t ns) {
    header().own_ns += ns;
    booked_ns_ += ns;
  }

  void add_wait(capture::ContextId context, Address instruction, std::int64_t wait_ns);

 private:
  capture::Time& cell(capture::ContextId context, Address instruction);
  [[nodiscard]] format::TimesHeader& header() const;
  std::int64_t take_cpu_ns();
  void schedule();
  void add_moment(const capture::Moment& moment);

  const Journal* journal_ = nullptr;
  GrowingFile file_;
  Address base_ = 0;
  CpuTimer timer_;
  SamplingRate rate_;
  std::int64_t booked_ns_ = 0;      // on the thread's CPU clock
  std::int64_t delivery_ns_ = 0;    // of the signal for the next sample
  std::int64_t moment_gap_ns_ = 0;  // the least time between two moments
  capture::Time* latest_ =
      nullptr;  // that of the thread's last sample, unless that was the engine's
  // What the last thread here used, if it ended with no sample of the program's to add that to. It
  // goes to the next sample, or very short threads would seem to take no time.
  std::int64_t carried_ns_ = 0;
  volatile bool busy_ = false;
  std::array<std::uint32_t, 1024> chains_{};  // a cell's index plus one, by hash
};

}  // namespace eaves::engine
