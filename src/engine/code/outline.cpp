#include "engine/code/outline.hpp"

namespace eaves::engine {

// Compilers put no data among x86 code, so it can be read from end to end.
Outline::Outline(Range code, x86::Skimmer& skimmer) {
  bool is_reached = false;  // by falling through; the padding after a jump is not
  Address at = code.begin;
  while (const auto step = skimmer.read({pointer_to(at), code.end - at}, at)) {
    if (!is_reached && (!step->is_nop || at == code.begin)) {
      starts.push_back(at);
      is_reached = true;
    }
    at = step->end;
    if (at == code.end &&
        (step->flow == x86::Flow::branch || (step->flow == x86::Flow::next && is_reached)))
      turns.push_back({at, at, true, false});  // assembly can run on into the next function
    if (step->flow == x86::Flow::next || step->flow == x86::Flow::call) continue;
    const bool is_branch = step->flow == x86::Flow::branch;
    const Address target = step->target;
    turns.push_back({at, target, is_branch, step->flow == x86::Flow::jump && target == 0});
    if (code.holds(target)) starts.push_back(target);
    if (is_branch) starts.push_back(at);
    is_reached = is_branch;
  }
  is_whole = at == code.end;
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
}

}  // namespace eaves::engine
