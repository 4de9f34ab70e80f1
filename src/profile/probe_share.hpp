// Divides the time that was sampled in probes between the program and Eaves.
//
// The few probes of optimised code overlap with the program's own stalls, such as a mispredicted
// branch, and those stalls get sampled there. So only a share of that time is Eaves' own. A result
// stores the time undivided, and a better estimate of the share improves stored results too.
#pragma once

#include "profile/profile.hpp"

namespace eaves::profile {

// Moves Eaves' share out of every `cpu_ns` and into the overhead row, and clears all ProbeTimes.
void deduct_probe_time(Profile& profile);

}  // namespace eaves::profile
