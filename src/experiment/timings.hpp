// Times all variants of one path side by side.
#pragma once

#include <array>
#include <optional>
#include <set>

#include "experiment/runnable.hpp"

namespace eaves::experiment {

struct Timings {
  // By variant, for each instruction of the path. A variant that was not timed has 0.
  using PerInstruction = std::array<double, profile::Experiment::variant_names.size()>;

  PerInstruction ns{};
  std::set<const profile::Disassembly*> chain;  // empty unless cutting it saves time
};

// There are none if the path is empty, or its copy cannot be made or faults.
std::optional<Timings> time_copies(const Path& path, const Arena& arena,
                                   const profile::Profile& profile);

}  // namespace eaves::experiment
