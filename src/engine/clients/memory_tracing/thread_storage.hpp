// Finds the block of thread-local storage that an address may lie in.
#pragma once

#include "capture/memory_trace.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Returns the thread's nearest block that starts at or below `address`. The block's length is known
// only from its module's file.
capture::ThreadStorage thread_storage_below(const Thread& thread, Address address);

}  // namespace eaves::engine
