// Notices writes to /proc/PID/mem, by which a program can rewrite code that is not writable. The
// file is recognised by its descriptor, so the path by which it was opened does not matter.
#pragma once

#include <cstdint>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Call this after any system call that has succeeded with `result`.
void check_memory_file(Engine& engine, const Thread& thread, const SystemCall& call,
                       std::int64_t result);

}  // namespace eaves::engine
