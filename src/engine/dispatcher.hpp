// The dispatcher handles every exit from the code cache that the fast path (dispatch/follow.hpp)
// cannot. The context switch calls it with all of the program's state saved.
#pragma once

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Handles the thread's exit. On return, Thread::code is ready to run and its entry is counted.
void dispatch(Thread& thread);

// Sets up a new thread and makes its first move. It is called with all signals blocked.
void start_thread(Thread& thread);

}  // namespace eaves::engine
