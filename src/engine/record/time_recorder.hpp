// Samples one thread's time, and records it by instruction and context in a mapped file. Only that
// thread uses the recorder: in its signal handler, or where no sample can interrupt.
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
  // Records the time that no sample has taken as the engine's own. Call it after stop_sampling(),
  // if no later thread will use this recorder.
  void add_remainder() { header().own_ns += std::exchange(carried_ns_, 0); }
  [[nodiscard]] bool is_tick(const siginfo_t& info) const { return timer_.has_sent(info); }

  // Handles a signal from the timer, and calls take_sample() if a sample is due.
  template <typename Sample>
  void tick(Sample take_sample) {
    if (!timer_.has_expired()) return;
    delivery_ns_ = timer_.delivery_ns();
    take_sample();
    schedule();
  }
  // These two bracket a system call that a signal could interrupt.
  void begin_call() { timer_.begin_call(); }
  template <typename Sample>
  void end_call(Sample take_sample) {
    if (!timer_.end_call()) return;
    take_sample();
    schedule();
  }

  // These two record the CPU time since the last sample, as the program's or as the engine's own.
  // `probe` is the kind of instrumentation that the sample fell in, if any.
  void sample(capture::ContextId context, Address instruction,
              std::int64_t ProbeTime::*probe = nullptr);
  void sample_own();
  // These two do the same as sample() for a thread that was in the kernel.
  void sample_call(capture::ContextId context, Address instruction);
  void sample_fault(capture::ContextId context, Address instruction);
  // Whether the thread has had a page fault since its last sample.
  [[nodiscard]] bool has_faulted() const { return timer_.paging().faults != sampled_.faults; }
  // Records `ns` as the engine's own instead of in the next sample. No sample may interrupt this.
  void add_own(std::int64_t ns) {
    header().own_ns += ns;
    recorded_ns_ += ns;
  }

  // The thread's CPU time, as of the last sample.
  [[nodiscard]] std::int64_t recorded_ns() const { return recorded_ns_; }

  [[nodiscard]] bool has_latest_in(capture::ContextId context) const {
    return (latest_ != nullptr && latest_->context == context) ||
           (latest_wait_ != nullptr && latest_wait_->context == context);
  }
  // Moves the time of the latest sample, and of the latest wait, to `instruction` in the context
  // `to`, as far as it was recorded in `from`.
  void move_latest(capture::ContextId from, capture::ContextId to, Address instruction);

  void add_wait(capture::ContextId context, Address instruction, std::int64_t wait_ns);

 private:
  capture::Time& cell(capture::ContextId context, Address instruction);
  [[nodiscard]] format::TimesHeader& header() const;
  std::int64_t take_cpu_ns();
  std::int64_t add_sample(capture::ContextId context, Address instruction);
  void schedule();
  void add_moment(capture::Moment moment);

  const Journal* journal_ = nullptr;
  GrowingFile file_;
  Address base_ = 0;
  CpuTimer timer_;
  SamplingRate rate_;
  std::int64_t recorded_ns_ = 0;     // the CPU time up to which all is recorded
  std::int64_t delivery_ns_ = 0;     // spent on delivering the current signal
  std::int64_t moment_gap_ns_ = 1;   // there is a moment for each multiple of this
  bool owes_moment_ = false;         // the thread was running at the last of those
  capture::Time* latest_ = nullptr;  // the last sample's cell; null if it fell in the engine
  // The unrecorded time of the previous thread in this thread area, if it had no sample to add that
  // to. The next sample takes it, or else very short threads would seem to take no time.
  std::int64_t carried_ns_ = 0;
  CpuClock::Paging sampled_;  // at the last sample
  CpuClock::Paging shared_;   // up to which faults have been given to samples
  capture::Time* latest_wait_ = nullptr;
  volatile bool busy_ = false;
  std::array<std::uint32_t, 1024> buckets_{};  // the first cell of each hash chain, plus one
};

}  // namespace eaves::engine
