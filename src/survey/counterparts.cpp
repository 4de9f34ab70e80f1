#include "survey/counterparts.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "profile/ownership.hpp"

namespace eaves::survey {
namespace {

using profile::Node;
using profile::NodeId;

// How many nodes the run may have between two that are neighbours in the survey.
constexpr int max_hidden_levels = 8;

}  // namespace

Counterparts::Counterparts(const profile::Profile& run, const profile::Profile& survey)
    : run_(run), survey_(survey), children_(run.nodes.size()), contexts_(run.functions.size()) {
  match_names();
  for (const NodeId id : run.nodes.ids()) {
    const Node& node = run.nodes[id];
    // A survey knows no regions, so the paths in one are roots like any others.
    const bool is_root = !node.parent || run.functions[run.nodes[node.parent].function].kind ==
                                             profile::Function::Kind::region;
    (is_root ? roots_ : children_[node.parent]).push_back(id);
    if (node.kind != Node::Kind::loop) contexts_[node.function].push_back(id);
  }
  find_deeper_levels();
  for (const NodeId id : survey.nodes.ids()) nodes_.add(match(id));
}

void Counterparts::match_names() {
  for (const profile::Module& module : survey_.modules) {
    profile::ModuleId found;
    for (const profile::ModuleId id : run_.modules.ids()) {
      const profile::Module& other = run_.modules[id];
      if (other.build_id.empty() ? other.path == module.path : other.build_id == module.build_id) {
        found = std::min(found, id);
      }
    }
    // The executable is known to be the same build, but its path may have changed.
    modules_.add(modules_.empty() && !run_.modules.empty() ? profile::ModuleId{0} : found);
  }

  std::map<std::string_view, profile::FileId> files;
  for (const profile::FileId id : run_.files.ids()) files[run_.files[id].path] = id;
  for (const profile::File& file : survey_.files) files_.add(files[file.path]);

  // Only one side may have read a system library's DWARF, which also gives parameters and lines.
  std::multimap<std::pair<profile::ModuleId, std::string_view>, profile::FunctionId> by_name;
  for (const profile::FunctionId id : run_.functions.ids()) {
    by_name.insert({{run_.functions[id].module, run_.functions[id].name}, id});
  }
  for (const profile::Function& function : survey_.functions) {
    const auto fit = [&](const auto& entry) {
      const profile::Function& other = run_.functions[entry.second];
      return std::pair(other.parameters == function.parameters,
                       other.location == of(function.location));
    };
    const auto [first, last] = by_name.equal_range({of(function.module), function.name});
    const auto best = std::ranges::max_element(first, last, {}, fit);
    functions_.add(best != last ? best->second : profile::FunctionId{});
  }
}

profile::Location Counterparts::of(profile::Location location) const {
  if (!location.file || !files_[location.file]) return {};
  return {files_[location.file], location.line};
}

// Rates how alike two nodes are. It gives 0 if they stand for different code.
int Counterparts::likeness(const Node& node, const Node& wanted) const {
  if ((node.kind == Node::Kind::loop) != (wanted.kind == Node::Kind::loop)) return 0;
  if (node.function != of(wanted.function)) return 0;
  if (node.kind != Node::Kind::loop) return node.call_site == of(wanted.call_site) ? 2 : 1;
  const profile::Loop& loop = run_.loops[node.loop];
  const profile::Loop& other = survey_.loops[wanted.loop];
  if (loop.offset == other.offset) return 2;
  return loop.location.line != 0 && loop.location == of(other.location) ? 1 : 0;
}

// Finds the nodes that are most alike, among `level` or else the next levels down.
Counterparts::Nodes Counterparts::beneath(Nodes level, const Node& wanted, int levels) const {
  Nodes found;
  for (int best = 1; levels-- > 0 && found.empty();) {
    Nodes next;
    for (const NodeId id : level) {
      const Node& node = run_.nodes[id];
      const int fit = likeness(node, wanted);
      if (fit > best) found.clear();
      best = std::max(best, fit);
      if (fit == best) found.push_back(id);
      // Loops and inlined functions lie within their frame.
      if (wanted.kind == Node::Kind::called || node.kind != Node::Kind::called) {
        next.insert(next.end(), children_[id].begin(), children_[id].end());
      }
    }
    level = std::move(next);
  }
  return found;
}

// The run may have folded a recursion that the survey has not.
Counterparts::Nodes Counterparts::folded(const Nodes& callers, const Node& wanted) const {
  std::set<NodeId> found;
  for (NodeId id : callers) {
    while (id && likeness(run_.nodes[id], wanted) == 0) id = run_.nodes[id].parent;
    if (id) found.insert(id);
  }
  return {found.begin(), found.end()};
}

// A survey folds a recursive call unless a new function has joined the path since the last level.
// The run also keeps levels apart for their loops and inlined functions.
void Counterparts::find_deeper_levels() {
  Table<std::uint32_t, Node> distinct;  // called functions on the path
  for (const NodeId id : run_.nodes.ids()) {
    const Node& node = run_.nodes[id];
    distinct.add(node.parent ? distinct[node.parent] : 0);
    if (node.kind != Node::Kind::called) continue;
    NodeId level = contexts_[node.function].front() != id ? node.parent : NodeId{};
    while (level &&
           (run_.nodes[level].kind != node.kind || run_.nodes[level].function != node.function))
      level = run_.nodes[level].parent;
    if (!level) {
      ++distinct[id];
    } else if (distinct[level] == distinct[id]) {
      deeper_levels_[level].push_back(id);
    }
  }
}

Counterparts::Nodes Counterparts::with_deeper_levels(Nodes found) const {
  std::set<NodeId> known(found.begin(), found.end());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto deeper = deeper_levels_.find(found[i]);
    if (deeper == deeper_levels_.end()) continue;
    for (const NodeId id : deeper->second) {
      if (known.insert(id).second) found.push_back(id);
    }
  }
  return found;
}

// Whether what lies beneath this node of the survey may have been called from anywhere.
bool Counterparts::hides_caller(NodeId id) const {
  if (!id) return true;
  const profile::ModuleId module = survey_.functions[survey_.nodes[id].function].module;
  if (!module) return false;
  const profile::Module& its = survey_.modules[module];
  return (its.kind != profile::Module::Kind::file && !survey_.nodes[id].parent) ||
         profile::runtime_of("", its) == profile::Runtime::openmp;
}

Counterparts::Nodes Counterparts::match(NodeId id) const {
  const Node& wanted = survey_.nodes[id];
  const Nodes& callers = wanted.parent ? nodes_[wanted.parent] : roots_;
  const profile::FunctionId function = of(wanted.function);
  Nodes found;
  if (function) {
    Nodes level = wanted.parent ? Nodes{} : roots_;
    for (const NodeId caller : wanted.parent ? callers : Nodes{}) {
      level.insert(level.end(), children_[caller].begin(), children_[caller].end());
    }
    std::ranges::sort(level);
    level.erase(std::unique(level.begin(), level.end()), level.end());
    found = beneath(level, wanted, 1);
    if (found.empty() && wanted.parent && wanted.kind == Node::Kind::called)
      found = folded(callers, wanted);
    if (found.empty()) found = beneath(level, wanted, max_hidden_levels);
    // In the run, a Fortran binding is one with the MPI function that it calls.
    const bool is_mpi = run_.functions[function].is_mpi;
    if (found.empty() && (is_mpi || hides_caller(wanted.parent))) found = contexts_[function];
  }
  if (wanted.kind == Node::Kind::called) return with_deeper_levels(std::move(found));
  // The code of a loop or an inlined function that the run does not have lies in the one around it.
  return found.empty() ? callers : found;
}

}  // namespace eaves::survey
