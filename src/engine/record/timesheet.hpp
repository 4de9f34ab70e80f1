// Books one thread's time to instructions and contexts. Only that thread uses it: from its signal
// handler, or with sampling unable to get in between.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <string>
#include <utility>

#include "capture/format.hpp"
#include "engine/record/journal.hpp"
#include "engine/record/ledger.hpp"

namespace eaves::engine {

class Timesheet {
 public:
  void open(const Journal& journal, const std::string& path, Range room);
  void close() { ledger_.close(); }
  [[nodiscard]] bool holds(Address address) const { return ledger_.holds(address); }

  // Starts and stops a timer that sends `signal` to the calling thread as it uses CPU time.
  void start_sampling(int signal);
  void stop_sampling();
  // After stop_sampling(), if no thread will follow: what is left is mostly the engine's start.
  void book_remainder() { header().own_ns += std::exchange(carried_ns_, 0); }
  [[nodiscard]] bool is_tick(const siginfo_t& info) const;

  // Each books the CPU time since the last sample.
  void sample(capture::ContextId context, Address instruction, int own_percent = 0);
  void sample_own();
  // Keeps so much of the time since the last sample from the next. No sample may get in between.
  void book_own(std::int64_t ns) {
    header().own_ns += ns;
    booked_ns_ += ns;
  }

  void add_wait(capture::ContextId context, Address instruction, std::int64_t wait_ns);

 private:
  capture::Time& cell(capture::ContextId context, Address instruction);
  [[nodiscard]] format::TimesHeader& header() const;
  std::int64_t take_cpu_ns();

  const Journal* journal_ = nullptr;
  Ledger ledger_;
  Address base_ = 0;
  int timer_ = -1;
  std::int64_t booked_ns_ = 0;  // on the thread's CPU clock
  // What the last thread here used after its last sample. It goes to the next sample, or threads
  // that live for less than a tick would seem to take no time.
  std::int64_t carried_ns_ = 0;
  volatile bool busy_ = false;
  std::array<std::uint32_t, 1024> chains_{};  // a cell's index plus one, by hash
};

}  // namespace eaves::engine
