// Fast growth adds contexts, links and counter pages on the fast path, in the common cases that
// make up most of a large program's start-up cost.
//
// The fast path can call no library (follow.hpp), and so cannot allocate. These functions take the
// engine's lock, and leave the work to the dispatcher unless there is room for it already.
#pragma once

#include "engine/cache/exit.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

// Makes the thread's move if it is the context's first call of a function that is translated.
bool try_new_callee(Thread& thread);

// Makes the thread's move if it is a new jump to translated code in its routine, as by a switch.
bool try_new_case(Thread& thread);

// Stores the link in `slot` of its source context, where the fast dispatch will find it.
void keep_link(Thread& thread, const Link& link, std::uint32_t slot);

// Takes the edge that the thread left by, if the context only lacked the page for its counter.
bool try_new_page(Thread& thread, const Exit::Edge& edge);

// The context that the usual return from `callee` leads to, or null if there is no usual return.
Context* usual_caller(const Context& callee);

// Makes the link for a call's return in advance, which saves that return a visit to the dispatcher.
// `arrival` is the link that has just been made for `move`. The caller holds the engine's lock.
void link_return_early(Engine& engine, const Link& arrival, const Move& move);

}  // namespace eaves::engine
