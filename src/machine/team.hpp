// Pinned threads that run one kernel after another, all at once, and time them.
//
// The threads of a trial share no work, only the clock: each runs flat out through the same short
// windows, and a trial's rate is what all did together in its best window. Another process, an
// interrupt or a late thread can spoil a window, but never raise its rate; and slow cores do not
// hold back fast ones.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "machine/kernel.hpp"
#include "machine/topology.hpp"

namespace eaves::machine {

using Clock = std::chrono::steady_clock;

struct Trial {
  const Kernel* kernel = nullptr;
  std::optional<std::size_t> level;  // for a Sweep: an index into WorkingSets
  std::vector<double> rates;         // FLOP or bytes a nanosecond, one for each repeat
  // Summed over the repeats: the share of the threads that other work kept off their cores.
  double displaced = 0;
};

// Adds repeats to `trials` in turn, the one with the fewest first, until `deadline` has passed and
// each has one. A level that this team cannot measure gets rates of 0. Meanwhile the calling thread
// calls `tick` several times a second.
void repeat_trials(std::span<Trial> trials, std::span<const Core> team, Clock::time_point deadline,
                   const std::function<void()>& tick);

}  // namespace eaves::machine
