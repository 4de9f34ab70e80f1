#include "flow/sweep.hpp"

namespace eaves::flow {

Sweep::Sweep(ByteRange code, x86::Skimmer& skimmer,
             const std::function<bool(const Segment&)>& returns)
    : code(code) {
  using x86::Flow;
  bool falls_in = true;
  Segment* open = nullptr;
  for (Address at = code.start; code.holds(at);) {
    const std::optional<x86::Skimmer::Skim> next = skimmer.read(code.from(at), at);
    if (!next || (!falls_in && next->is_padding)) {
      is_whole = is_whole && next;
      at = next ? next->end : at + 1;
      falls_in = false;
      open = nullptr;
      continue;
    }
    if (open == nullptr)
      open = &segments.emplace_back(Segment{.begin = at, .is_fallen_into = falls_in});
    open->last = at;
    open->end = at = next->end;
    open->target = next->target;
    open->flow = next->flow;
    open->falls_through = falls_in = next->flow == Flow::call
                                         ? !returns || returns(*open)
                                         : next->flow == Flow::next || next->flow == Flow::branch;
    if (next->flow == Flow::jump || next->flow == Flow::branch)
      jumps.push_back({open->last, at, next->target});
    if (falls_in && !code.holds(at) && next->flow != Flow::call)
      jumps.push_back({open->last, at, at});
    if (next->flow != Flow::next) open = nullptr;
  }
}

}  // namespace eaves::flow
