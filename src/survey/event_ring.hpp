// One CPU's stream of perf_event records about this process's future children. They inherit the
// event, and it starts when they execute a program, so Eaves itself is never sampled.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/file.hpp"

namespace eaves::survey {

class EventRing {
 public:
  // The period is no round number, so that it does not keep step with the kernel's tick or other
  // timers.
  static constexpr std::int64_t period_ns = 4'100'011;

  // Opens a ring for each online CPU, or none if the kernel denies the events or their memory.
  static std::vector<EventRing> open_all(bool with_kernel);

  EventRing(EventRing&& other) noexcept
      : event_(std::move(other.event_)), mapping_(std::exchange(other.mapping_, {})) {}
  EventRing& operator=(EventRing&&) = delete;
  ~EventRing();

  [[nodiscard]] int descriptor() const { return event_.get(); }

  // Returns the time of the oldest record on CLOCK_MONOTONIC, if there is a record.
  [[nodiscard]] std::optional<std::int64_t> next_time() const;
  // The oldest record, which is valid until pop(). It is put in `scratch` if it wraps around.
  std::span<const std::uint64_t> front(std::vector<std::uint64_t>& scratch) const;
  void pop();

 private:
  EventRing(Descriptor event, std::span<std::uint8_t> mapping)
      : event_(std::move(event)), mapping_(mapping) {}

  static std::vector<EventRing> open_all(bool with_kernel, std::size_t ring_bytes);
  [[nodiscard]] perf_event_mmap_page& control() const;
  [[nodiscard]] const std::uint64_t& word(std::size_t index) const;  // of the oldest record

  Descriptor event_;
  std::span<std::uint8_t> mapping_;
};

// A sample is its header, then these, then the registers if `abi` says so, then the stack.
struct SampleHead {
  std::int32_t pid;
  std::int32_t tid;
  std::int64_t when_ns;
  std::uint64_t abi;
};

perf_event_header header_of(std::uint64_t first_word);

}  // namespace eaves::survey
