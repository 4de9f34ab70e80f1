// Trips counts the iterations of one loop. Strides classifies the steps that one instruction's
// address takes from one iteration to the next. Both start as zeroed memory and never grow.
//
// A step is regular if the step before or after it is the same. The step from one entry of the loop
// to the next is left out, unless the instruction has never made any other.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/id.hpp"

namespace eaves::memory {

struct Trips {
  std::uint64_t iteration = 0;  // rises by one at the header, and by more at an entry
  std::uint64_t entered = 0;    // the iteration at which it was last entered
  std::uint64_t burst = 0;      // in which the header was last seen; from 1
  std::uint64_t first_in_burst = 0;
  bool from_start = false;  // whether the current entry was traced from its first iteration
  // The trip counts of the earlier entries that were traced from start to end; 0 without any.
  std::uint64_t fewest = 0;
  std::uint64_t most = 0;

  // Call this at the loop's header. `enters` is whether control is known to come from outside the
  // loop.
  void pass(bool enters, std::uint64_t in_burst) {
    if (enters || burst != in_burst) return begin(enters, in_burst);
    ++iteration;
  }
  // Call this when the current entry is known to have ended.
  void finish();

 private:
  void begin(bool enters, std::uint64_t in_burst);
};

class Strides {
 public:
  struct Steps {
    std::int64_t bytes = 0;
    std::int64_t count = 0;
  };
  struct Summary {
    std::array<Steps, 3> common{};  // regular steps, the most frequent first
    std::int64_t other = 0;         // regular steps of other lengths
    std::int64_t irregular = 0;

    [[nodiscard]] std::int64_t steps() const;
  };

  void see(Address address, const Trips& loop, std::uint64_t burst) {
    if (address != next_ || loop.iteration != next_iteration_) [[unlikely]]
      return see_change(address, loop, burst);
    next_ = address + streak_.bytes;
    ++next_iteration_;
  }
  // The same for each of the next `iterations` of the loop. Their addresses are `gap` apart in
  // memory.
  void see_iterations(const Address* address, std::size_t gap, std::uint64_t iterations,
                      Trips loop);
  // Counts an execution of a gather or scatter, which has no single stride.
  void note(Address address) {
    ++executions_;
    last_ = address;
  }

  [[nodiscard]] Summary summary() const;
  [[nodiscard]] std::int64_t executions() const { return executions_ + foreseen(); }
  [[nodiscard]] Address last() const {
    return last_ + static_cast<Address>(streak_.bytes) * foreseen();
  }
  // The instruction's address in one iteration, which is the same for all instructions of the loop.
  [[nodiscard]] Address anchor() const { return anchor_; }

 private:
  void see_change(Address address, const Trips& loop, std::uint64_t burst);
  std::uint64_t see_jumps(const Address* address, std::size_t gap, std::uint64_t iterations,
                          const Trips& loop);
  void add_step(Address address, const Trips& loop);
  void end_streak();
  // How many steps have come as they were expected to. The other members do not count them yet.
  [[nodiscard]] std::int64_t foreseen() const {
    return next_iteration_ != 0 ? static_cast<std::int64_t>(next_iteration_ - iteration_ - 1) : 0;
  }

  // The address and iteration that would continue the streak of equal steps; both 0 without one.
  Address next_ = 0;
  std::uint64_t next_iteration_ = 0;

  Steps streak_;
  Address last_ = 0;
  std::uint64_t iteration_ = 0;
  std::int64_t executions_ = 0;

  Address anchor_ = 0;
  bool has_inner_steps_ = false;
  Summary ended_;
};

}  // namespace eaves::memory
