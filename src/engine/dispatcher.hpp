// What the gate calls when a thread needs more than a link.
#pragma once

#include "engine/dispatch/follow.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Deals with the thread's exit. On return its `code` is ready to run, and has been counted.
void dispatch(Thread& thread);

// The first thing that a new thread does, with all signals blocked.
void start_thread(Thread& thread);

}  // namespace eaves::engine
