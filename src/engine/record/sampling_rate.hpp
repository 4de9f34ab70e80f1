// Chooses the time until a thread's next sample.
//
// Reports trust a rate such as FLOP/s from 50 samples on, so code that runs for 50 ms needs more
// than 1000 samples a second. That costs 2% on a virtual machine. Sampling therefore slows to a
// quarter while all recent samples have fallen in code that has enough, and speeds up with the
// first that falls elsewhere. Slowing down takes many samples, so that no phase of a repeating
// pattern is favoured.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/index.hpp"
#include "capture/capture.hpp"

namespace eaves::engine {

class SamplingRate {
 public:
  // Times are on the thread's CPU clock.
  void start_thread(std::int64_t now_ns) {
    start_ns_ = now_ns;
    fast_samples_left_ = fast_samples;
  }

  void add_sample(capture::ContextId context, Address instruction) {
    std::uint8_t& samples =
        buckets_[hash_of(context.index, instruction / bucket_bytes) % buckets_.size()];
    if (samples < enough_samples) {
      ++samples;
      fast_samples_left_ = fast_samples;
    } else if (fast_samples_left_ > 0) {
      --fast_samples_left_;
    }
  }

  // A new thread is sampled faster still, in case it is short. The period varies at random by up to
  // a quarter, so that it cannot fall into step with the program.
  [[nodiscard]] std::int64_t next_period_ns(std::int64_t now_ns) const {
    const std::int64_t period_ns =
        fast_samples_left_ > 0
            ? std::clamp((now_ns - start_ns_) / 2, first_period_ns, fast_period_ns)
            : slow_period_ns;
    return period_ns * 3 / 4 + static_cast<std::int64_t>(hash_of(now_ns) % (period_ns / 2));
  }

 private:
  static constexpr std::int64_t first_period_ns = 300'000;
  static constexpr std::int64_t fast_period_ns = 800'000;
  static constexpr std::int64_t slow_period_ns = 3'200'000;
  static constexpr int fast_samples = 128;
  static constexpr std::uint8_t enough_samples = 250;
  static constexpr Address bucket_bytes = 256;

  std::int64_t start_ns_ = 0;
  int fast_samples_left_ = 0;
  std::array<std::uint8_t, 2048> buckets_{};  // sample counts, by hash of context and address
};

}  // namespace eaves::engine
