// Measures this machine's roofs, with one pinned thread on each core that takes part.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

#include "machine/roofs.hpp"

namespace eaves::machine {

// Called on the calling thread with the share of the work that is done, rising from 0 to 1.
using Progress = std::function<void(double done)>;

inline constexpr std::chrono::milliseconds measuring_time{6000};

// Every roof for each of `thread_counts`, which must not exceed the usable cores. Takes `time`, or
// as long as one repeat of each kernel does, and leaves the calling thread's affinity as it was.
// `progress` may be empty.
std::vector<Roof> measure_roofs(const std::vector<std::uint32_t>& thread_counts,
                                const Progress& progress,
                                std::chrono::milliseconds time = measuring_time);

}  // namespace eaves::machine
