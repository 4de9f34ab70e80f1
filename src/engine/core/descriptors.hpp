// Lets the engine open files although the program has used up its descriptors.
#pragma once

#include <sys/resource.h>

#include <functional>

namespace eaves::engine {

// Lifts the soft limit on a resource to the hard one. Returns the limit as it was.
rlimit lift_limit(int resource);

// Calls `work`, which returns false and sets errno on failure. After EMFILE, `work` is called again
// with descriptors to spare, and must close all that it opens. Needs the engine's lock.
bool with_spare_descriptors(const std::function<bool()>& work);

}  // namespace eaves::engine
