// Works out which context a move leads to, and makes a link for it. Needs the engine's lock.
#pragma once

#include "engine/thread/thread.hpp"

namespace eaves::engine {

struct Link;

// Makes the thread's move: counts it, and sets its context and code. Returns false, having counted
// nothing, if there is no instruction at the target that can run.
bool navigate(Engine& engine, Thread& thread);

// Finds or makes the link for a move from `source`, without taking it. Returns null if `target` is
// not code.
const Link* link_for(Thread& thread, Context& source, const Move& move, Address target);

// The same for a call or direct jump of a cold path. With `must_keep`, the link is not a cold call.
const Link* link_again(Thread& thread, Context& source, const Move& move, Address target,
                       bool must_keep);

// Changes the thread's context after it has loaded the stack pointer of another coroutine.
void switch_stacks(Engine& engine, Thread& thread);

// From now on, returns from `context` check whether they match a shadow-stack entry.
void expect_shadow_entries(Context& context);

}  // namespace eaves::engine
