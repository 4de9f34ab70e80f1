// Works out which context a move leads to, where no link says so yet. Needs the engine's lock.
#pragma once

#include "engine/thread/thread.hpp"

namespace eaves::engine {

struct Link;

// Makes the thread's move: counts it, and sets its context and code. Returns false, having counted
// nothing, if there is no instruction at the target that can run.
bool navigate(Engine& engine, Thread& thread);

// The link for a handover from `source`, which the thread does not take. It is null if
// the target is not code.
const Link* link_for(Thread& thread, Context& source, const Move& move, Address target);

// The thread has loaded another stack pointer, and is about to go on at its target.
void switch_stacks(Engine& engine, Thread& thread);

// From now on a return from `context` may be the end of a shadow-stack entry.
void expect_shadow_entries(Context& context);

}  // namespace eaves::engine
