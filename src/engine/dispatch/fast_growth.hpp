// The common ways in which the tree grows, which are most of what a large program's start costs.
//
// As in follow.hpp, the program's vector state is still in place, and no library can be called.
// So each of these takes the engine's lock, and does nothing unless there is room at hand.
#pragma once

#include "engine/cache/exit.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

// Makes the thread's move, if it is a first call from its context of code that has run before.
bool try_new_callee(Thread& thread);

// Likewise for a first jump within its context to such code, as by a switch.
bool try_new_case(Thread& thread);

// So that the fast dispatch finds the link in this slot of its source.
void keep_link(Thread& thread, const Link& link, std::uint32_t slot);

// Takes the edge that the thread has left by, if all that it lacked was a page of counters in the
// thread's context.
bool try_new_page(Thread& thread, const Exit::Edge& edge);

// Where its usual return leads, if it can have one.
Context* usual_caller(const Context& callee);

// Most calls soon end in a plain return. That need not come back for its link, if `arrival`, just
// made for `move`, leads to a new child or a shared one. Needs the engine's lock.
void foresee_return(Engine& engine, const Link& arrival, const Move& move);

}  // namespace eaves::engine
