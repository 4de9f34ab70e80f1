// Takes a thread along links that exist already, without the engine's lock.
#pragma once

#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

// Called by the gate, with the program's vector state and FS base still in place: it can neither
// call a library nor use vector registers. Puts the thread's exit into its `move` and `target`, and
// returns whether it could also make that move.
bool follow_link(Thread& thread);

// If the return that the thread has just made ends a shadow-stack entry, it resumes where that
// began.
void pop_shadow_entry(Thread& thread);

// Makes the thread's move, if there is a link for it that needs no more than that, and returns it.
Link* try_link(Thread& thread);

// Counts the link, and puts the thread in its context.
void take(Thread& thread, const Link& link, const std::uint8_t* code);

}  // namespace eaves::engine
