// Tells the threads that did the work from those that only stood by, such as a library's helper
// threads, an unused pool, or a shell that waits for its command.
#pragma once

#include "profile/profile.hpp"
#include "views/model/cost.hpp"

namespace eaves::views {

struct ThreadLoad : Cost {
  bool is_idle = false;
};

using ThreadLoads = eaves::Table<ThreadLoad, profile::Thread>;

ThreadLoads loads_of(const profile::Profile& profile);

}  // namespace eaves::views
