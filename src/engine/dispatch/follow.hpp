// The fast path, which takes a thread along existing links without the engine's lock.
#pragma once

#include "engine/cache/exit.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

// The context switch calls this while the program's vector state and FS base are still in place, so
// it may neither call a library nor use vector registers. It copies the thread's exit into its
// `move` and `target`, and returns whether it could make that move without the dispatcher.
bool follow_link(Thread& thread);
// The same for the thread's exit, if that names its link (Exit::ByLink::hooked).
bool follow_hooked_link(Thread& thread, const Exit& exit);

// If the thread's return matches a shadow-stack entry, pops it and resumes in the entry's context.
// Returns the entry's ShadowEntry::call, or 0.
Counter pop_shadow_entry(Thread& thread);

// Makes the thread's move by an existing link and returns that, or null if the dispatcher is
// needed.
Link* try_link(Thread& thread);

// Replaces the thread's call or tail call of `body` by a `move` from `opener`. The body will return
// to the true caller, and not to the parent of its context.
void take_over(Thread& thread, Context& opener, const Move& move, Address body);

// Counts the link, and puts the thread in the context that the link leads to.
void take(Thread& thread, const Link& link, const std::uint8_t* code);

}  // namespace eaves::engine
