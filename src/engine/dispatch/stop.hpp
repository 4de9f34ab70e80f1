// Makes a thread's counts exact at the instruction where it has stopped. Needs the engine's lock.
//
// A basic block is counted as it is entered, and a mask is measured before its instruction, so
// stopping means taking back what has not run after all.
#pragma once

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Takes back the count of the instructions from the thread's target on. Its next move resumes
// there.
void take_back_block(Engine& engine, Thread& thread);

// Does take_back_block(), and also corrects the counts that were under way at the `stop_site`.
void settle(Engine& engine, Thread& thread);

// Records that the thread left its basic block by no edge, since its target cannot run.
void leave_by_no_edge(Engine& engine, Thread& thread);

// Counts a call that is under way in `to` instead of in `from`.
void move_call(Engine& engine, Thread& thread, const Context& from, const Context& to);

// Counts one more entry of the innermost region of `context`.
void count_entry(Engine& engine, Thread& thread, const Context& context);

}  // namespace eaves::engine
