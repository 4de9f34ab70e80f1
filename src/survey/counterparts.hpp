// Finds what the modules, functions, loops and contexts of a survey are in a counted run.
//
// The two trees differ even for one execution. A stack hides functions that left by a tail call,
// may lack its outer frames, and does not tie a worker thread to its OpenMP region; loops come from
// all of the code in one, and from the code that ran in the other. So a context can have several
// counterparts, or none.
#pragma once

#include <map>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::survey {

class Counterparts {
 public:
  using Nodes = std::vector<profile::NodeId>;

  Counterparts(const profile::Profile& run, const profile::Profile& survey);

  // Each maps an id of the survey to one of the run, or to none if the run has no such thing.
  [[nodiscard]] profile::ModuleId of(profile::ModuleId id) const { return id ? modules_[id] : id; }
  [[nodiscard]] profile::FunctionId of(profile::FunctionId id) const { return functions_[id]; }
  [[nodiscard]] profile::Location of(profile::Location location) const;
  [[nodiscard]] const Nodes& of(profile::NodeId id) const { return nodes_[id]; }

 private:
  void match_names();
  void find_deeper_levels();
  [[nodiscard]] Nodes match(profile::NodeId id) const;
  [[nodiscard]] Nodes beneath(Nodes level, const profile::Node& wanted, int levels) const;
  [[nodiscard]] Nodes folded(const Nodes& callers, const profile::Node& wanted) const;
  [[nodiscard]] Nodes with_deeper_levels(Nodes found) const;
  [[nodiscard]] int likeness(const profile::Node& node, const profile::Node& wanted) const;
  [[nodiscard]] bool hides_caller(profile::NodeId id) const;

  const profile::Profile& run_;
  const profile::Profile& survey_;
  Table<profile::ModuleId, profile::Module> modules_;
  Table<profile::FileId, profile::File> files_;
  Table<profile::FunctionId, profile::Function> functions_;
  Table<Nodes, profile::Node> nodes_;

  // These are nodes of the run.
  Table<Nodes, profile::Node> children_;
  Table<Nodes, profile::Function> contexts_;
  std::map<profile::NodeId, Nodes> deeper_levels_;  // that a survey folds onto the node
  Nodes roots_;
};

}  // namespace eaves::survey
