#include "collect/attribution/cold_marks.hpp"

#include <algorithm>

namespace eaves::collect {

void ColdMarks::add_image(const capture::Capture& capture, Frames& frames, Counter& counter) {
  for (const capture::ContextId context : capture.partial_contexts)
    if (const Frame* frame = frames.known(context))
      nodes_[frames.own_node(*frame)].is_partial = true;
  // A forked child inherits the calls of its parent, and may have made none of them.
  for (const capture::ColdCall& call : capture.cold_calls) {
    const Frame* callee = frames.known(call.callee);
    const bool is_python = capture.contexts[call.caller].origin == capture::Origin::python;
    if (callee == nullptr || (frames.known(call.caller) == nullptr && !is_python)) continue;
    const auto [frame, step, slot, caller] = counter.place_of(call.caller, call.site);
    mark_callers(caller, callee->caller);
    if (callee->body->piece == binary::Piece::part) nodes_[caller].is_partial = true;
    const Site site = slot == caller_slot || is_python ? frame.site
                      : step                           ? frame.body->steps[step].site
                                                       : Site{};
    calls_.emplace_back(caller, site.location, callee->body->function);
  }
}

void ColdMarks::mark_callers(profile::NodeId caller, profile::NodeId row) {
  marked_up_to_.resize(nodes_.size());
  for (profile::NodeId id = caller;
       id && id != row && id != nodes_[row].parent && marked_up_to_[id] != row;
       id = nodes_[id].parent) {
    nodes_[id].lacks_callees = true;
    marked_up_to_[id] = row;
  }
}

bool ColdMarks::finish() {
  if (calls_.empty()) return false;
  std::ranges::sort(calls_);
  for (profile::Node& node : nodes_) {
    if (!node.parent) continue;
    node.is_partial = node.is_partial || nodes_[node.parent].is_partial ||
                      (node.kind == profile::Node::Kind::called &&
                       std::ranges::binary_search(
                           calls_, std::tuple(node.parent, node.call_site, node.function)));
  }
  return true;
}

}  // namespace eaves::collect
