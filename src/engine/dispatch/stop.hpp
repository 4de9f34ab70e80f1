// Makes a thread's counts exact at the instruction where it has stopped. Needs the engine's lock.
//
// A basic block is counted as it is entered, and a mask is measured before its instruction, so
// stopping means taking back what has not run after all.
#pragma once

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// The thread will not go on at its target for now. Its next move resumes there.
void take_back_block(Engine& engine, Thread& thread);

// Likewise, and also for whatever was under way at its `stop_site`, if it has one.
void settle(Engine& engine, Thread& thread);

// The thread's move leads to no instruction that can run, and so has not been counted.
void leave_by_no_edge(Engine& engine, Thread& thread);

// Counts one more entry of the innermost region of `context`.
void count_entry(Engine& engine, Thread& thread, const Context& context);

}  // namespace eaves::engine
