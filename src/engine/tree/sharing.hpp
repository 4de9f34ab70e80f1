// Without lines, a result cannot tell apart two calls of one function from another, unless a loop
// holds one of them. Such calls share a context here already, which halves the tree of a large
// program from a distribution. The first has the context's usual return, and each of the others a
// link for Move::shared_return().
#pragma once

#include <algorithm>

#include "engine/tree/links.hpp"

namespace eaves::engine {

// The child of `caller` that a call of `callee` from `site` can share, if any. That is only a guess
// unless the caller's routine is studied. Needs the engine's lock, and calls no library.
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
