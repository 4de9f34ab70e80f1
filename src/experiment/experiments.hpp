// Times copies of a profile's hot code, as it is and with one thing changed.
#pragma once

#include "profile/profile.hpp"

namespace eaves::experiment {

// Fills in the profile's experiments, and marks its critical chains. The profile must have been
// made on this machine. The copies run in a child process, the hottest first, for a small share of
// the program's time and never for more than a second. Code that is not reached by then, or whose
// copy fails, has no experiments.
void run_experiments(profile::Profile& profile);

}  // namespace eaves::experiment
