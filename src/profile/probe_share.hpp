// Divides the time that was sampled in probes between the program and Eaves.
//
// The few probes of optimised code overlap with the program's own stalls, such as a mispredicted
// branch, and those stalls get sampled there. So only a share of that time is Eaves' own. A result
// stores the time undivided, and a better estimate of the share improves stored results too.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/probe_time.hpp"

namespace eaves::profile {

// These were fitted to native runs of the workloads in bench/ that are not marked as held out, and
// `bench/run times` grades them on those that are. A look-up also delays the jump that it stands
// for.
inline constexpr double own_share_of_probes = 0.27;
inline constexpr double own_share_of_lookups = 0.45;

// The CPU time of a tally, a line or an instruction, less Eaves' share of its probes.
std::int64_t program_ns(const auto& row) {
  const double own_ns = own_share_of_probes * static_cast<double>(row.probes.probe_ns) +
                        own_share_of_lookups * static_cast<double>(row.probes.lookup_ns);
  return std::max<std::int64_t>(row.cpu_ns - static_cast<std::int64_t>(own_ns), 0);
}

}  // namespace eaves::profile
