// Lets several calls share one context in code that has no line information.
//
// A result cannot tell two such calls from one function to another apart, unless one of them is in
// a loop. Merging them in the engine already halves the tree of a large program from a
// distribution. The first call has the context's usual return, and each other one a
// Move::shared_return() link.
#pragma once

#include <algorithm>

#include "engine/tree/links.hpp"

namespace eaves::engine {

// Returns the child of `caller` that a call of `callee` from `site` can share, if any. That is only
// a candidate until Routine::is_loopless_exact. Needs the engine's lock, and calls no library.
inline Context* child_to_share(const Context& caller, const Routine& callee, Address site) {
  const std::vector<Range>& parts = caller.routine->loopless;
  const auto is_loopless = [&](Address call) {
    const auto part = std::ranges::upper_bound(parts, call, {}, &Range::end);
    return part != parts.end() && part->holds(call);
  };
  if (!callee.is_ordinary || &callee == caller.routine || !is_loopless(site)) return nullptr;
  int links_left = 256;  // so that a function of very many calls takes no quadratic time
  for (const Link* link = caller.outgoing; link != nullptr && links_left-- > 0;
       link = link->next_outgoing) {
    if (link->target != callee.entry || link->arrival != capture::Arrival::call ||
        !link->is_plain())
      continue;
    Context& child = *link->context;
    if (child.routine == &callee && child.parent == &caller &&
        child.origin == capture::Origin::call && is_loopless(child.site))
      return &child;
  }
  return nullptr;
}

}  // namespace eaves::engine
