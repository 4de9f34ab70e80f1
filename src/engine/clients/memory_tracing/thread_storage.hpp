// Finds the block of thread-local storage that an address may lie in.
#pragma once

#include "capture/memory_trace.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Of the blocks of `thread`, the nearest that starts at or below `address`. Only the module's file
// says how long it is.
capture::ThreadStorage thread_storage_below(const Thread& thread, Address address);

}  // namespace eaves::engine
