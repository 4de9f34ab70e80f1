#include "collect/attribution/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collect/attribution/other_threads.hpp"
#include "profile/names.hpp"

namespace eaves::collect {
namespace {

using Copy = Body::Copy;
using profile::NodeId;

bool answers_to(const profile::Function& function, const std::string& typed) {
  const auto answers = [&](const std::string& name) {
    return profile::answers_to(name, typed, function.kind);
  };
  return answers(function.name) ||
         std::ranges::any_of(profile::split_aliases(function.aliases), answers) ||
         (typed.ends_with(')') && function.name + function.parameters == typed);
}

}  // namespace

NodeId Selection::node_above(const capture::Capture& capture, capture::ContextId root) {
  const auto found = capture.zones.find(root);
  if (found == capture.zones.end()) return {};
  const capture::Zone& zone = found->second;
  if (zone.paused) return paused_ = tree_.stand_in({"[paused]"});
  NodeId node;
  for (const std::string& name : zone.names()) {
    node = tree_.function(node, profile::Node::Kind::called, catalog_.region(name), {});
  }
  return node;
}

bool Selection::is_named(profile::FunctionId function) const {
  return function && std::ranges::any_of(only_, [&](const std::string& name) {
           return answers_to(profile_.functions[function], name);
         });
}

Copy Selection::copy_beneath(NodeId caller) {
  if (!caller || (only_.empty() && !paused_)) return only_.empty() ? Copy::kept : Copy::outside;
  while (copies_.size() <= caller.index) {
    const NodeId id{static_cast<std::uint32_t>(copies_.size())};
    const profile::Node& node = tree_[id];
    const Copy above = id == paused_ ? Copy::paused : copy_beneath(node.parent);
    copies_.add(above == Copy::outside && is_named(node.function) ? Copy::kept : above);
  }
  return copies_[caller];
}

bool Selection::is_kept(NodeId node) {
  return copy_beneath(node) == Copy::kept || kind_of(node) == profile::Function::Kind::overhead;
}

LineSums Selection::finish(const Bodies& bodies, CopyLines lines, OtherThreads& other_threads) {
  const bool had_names = !only_.empty();
  check_names();
  const auto is_in = [&](Copy part) {
    return [this, part](NodeId node) {
      return copy_beneath(node) == part && kind_of(node) != profile::Function::Kind::overhead;
    };
  };
  if (only_.empty()) other_threads.note_regions(is_in(Copy::kept));
  LineSums& kept = lines[had_names && only_.empty() ? Copy::outside : Copy::kept];
  if (only_.empty() && !paused_) return std::move(kept);
  for (const auto& body : bodies.all()) {
    if (body && body->copy != Copy::kept) hide_steps(*body);
  }
  if (paused_) add_omission(Copy::paused, "while paused");
  if (!only_.empty()) {
    add_omission(Copy::outside, fmt::format("by --only {}", fmt::join(only_, " --only ")));
    other_threads.note_only(is_in(Copy::kept), is_in(Copy::outside));
  }
  prune();
  return std::move(kept);
}

// A run may have taken hours, so a mistyped name must not discard its counts.
void Selection::check_names() {
  if (only_.empty()) return;
  Table<std::uint8_t, profile::Function> ran(profile_.functions.size());
  for (const NodeId id : profile_.nodes.ids()) {
    if (copy_beneath(id) != Copy::paused) ran[tree_[id].function] = 1;
  }
  std::erase_if(only_, [&](const std::string& name) {
    for (const profile::FunctionId id : ran.ids()) {
      if (ran[id] != 0 && answers_to(profile_.functions[id], name)) return false;
    }
    profile_.run.unmatched.push_back(name);
    return true;
  });
  profile_.run.only_is_ignored = only_.empty();
  copies_.clear();
}

// Steps in the caller's slot are passed over when lines are summed.
void Selection::hide_steps(Body& body) const {
  Table<std::uint8_t, Slot> shown(body.slots.size());
  for (const SlotId id : body.slots.ids()) {
    const Slot& slot = body.slots[id];
    if (id == caller_slot || body.copy == Copy::paused) continue;
    shown[id] = only_.empty() || shown[slot.parent] != 0 || is_named(slot.function) ? 1 : 0;
  }
  for (Step& step : body.steps) {
    if (shown[step.slot] == 0) step.slot = caller_slot;
  }
}

void Selection::add_omission(Copy part, const std::string& reason) {
  const auto is_in_part = [&](NodeId node) { return copy_beneath(node) == part && !is_kept(node); };
  profile::Omission omission{reason};
  for (const profile::Tally& tally : profile_.tallies) {
    if (!is_in_part(tally.node)) continue;
    omission.instructions += tally.instructions;
    omission.cpu_ns += tally.cpu_ns;
  }
  for (const auto& [node, mix] : profile_.mixes) {
    if (isa::is_flop(mix.kind.operation, isa::FlopRule::standard) && is_in_part(node)) {
      omission.flop += mix.operations;
    }
  }
  profile_.run.omissions.push_back(omission);
}

// The callers of what is kept stay as its path, with no work of their own.
void Selection::prune() {
  Table<std::uint8_t, profile::Node> stays(profile_.nodes.size());
  for (const NodeId id : stays.ids()) {
    if (!is_kept(id)) continue;
    for (NodeId at = id; at && stays[at] == 0; at = tree_[at].parent) stays[at] = 1;
  }
  Table<profile::Node> nodes;
  Table<NodeId, profile::Node> new_ids(stays.size());
  for (const NodeId id : stays.ids()) {
    if (stays[id] == 0) continue;
    profile::Node node = tree_[id];
    if (node.parent) node.parent = new_ids[node.parent];
    new_ids[id] = nodes.add(node);
  }
  const auto keeps_counts = [&](NodeId id) {
    return is_kept(id) || (new_ids[id] && kind_of(id) == profile::Function::Kind::region);
  };
  const auto renumber = [&](auto& rows) {
    std::erase_if(rows, [&](const auto& row) { return !keeps_counts(row.node); });
    for (auto& row : rows) row.node = new_ids[row.node];
  };
  renumber(profile_.tallies);
  renumber(profile_.mixes);
  renumber(profile_.traffic);
  renumber(profile_.cache_traffic);
  renumber(profile_.stalls);
  renumber(profile_.stall_sources);
  for (const NodeId id : new_ids.ids()) kept_ids_.add(is_kept(id) ? new_ids[id] : NodeId{});
  profile_.nodes = std::move(nodes);
}

}  // namespace eaves::collect
