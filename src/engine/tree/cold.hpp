// Cold calls: what the engine does once a program has more calling contexts than its budget.
//
// A call that has no context yet then becomes a *cold* call. It is counted in a *cold context*,
// which stands for all such calls of its routine beneath one *anchor*. The anchors are the contexts
// near the root, whose totals therefore stay exact. All calls out of a cold context are cold too.
// So the number of contexts grows with the program's functions, and not with its call paths.
//
// Each cold call pushes a shadow-stack entry, so the thread's true path can be read at any time.
// The path is given contexts of its own, or *kept*, before it runs a FLOP, when it proves to be
// hot, and when a client needs it (dispatch/cold_paths.hpp). No FLOP ever runs in a cold context.
//
// Contexts that lead to FLOPs do not count against the budget. Those beneath Python's imports have
// a smaller budget of their own, so that loading a few packages does not use up the script's.
#pragma once

#include "engine/code/routine.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

// Returns the cold context of `routine` beneath `anchor`, if there is one. Calls no library.
inline Context* cold_context_of(const Routine& routine, const Context& anchor) {
  Context* context = routine.cold_contexts;
  while (context != nullptr && context->parent != &anchor) context = context->next_cold;
  return context;
}

}  // namespace eaves::engine
