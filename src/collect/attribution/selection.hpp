// Which work goes into the Profile: none from a pause, and with --only, just what lies beneath
// certain functions or regions.
//
// All work is counted into the tree first, so that what is left out is known exactly, and the tree
// is pruned at the end. Lines and instructions are summed by body, not by node, so frames that are
// not kept whole count in bodies of their own.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "collect/attribution/context_tree.hpp"
#include "collect/layout/bodies.hpp"
#include "collect/source/line_sums.hpp"

namespace eaves::collect {

class OtherThreads;

// For the lines that no body sums.
using CopyLines = std::map<Body::Copy, LineSums>;

class Selection {
 public:
  Selection(profile::Profile& profile, std::vector<std::string> only, ContextTree& tree,
            Catalog& catalog)
      : profile_(profile), only_(std::move(only)), tree_(tree), catalog_(catalog) {}

  // The parent node of a root context: that of its innermost region, if any.
  profile::NodeId node_above(const capture::Capture& capture, capture::ContextId root);
  // The body that a frame beneath `caller`, which may be none, has to count in.
  Body::Copy copy_beneath(profile::NodeId caller);
  [[nodiscard]] bool has_names() const { return !only_.empty(); }
  [[nodiscard]] bool is_kept(profile::NodeId node);

  // Call this once the Profile has all its counts, and before the bodies' lines are summed.
  // Returns those of `lines` that are kept.
  LineSums finish(const Bodies& bodies, CopyLines lines, OtherThreads& other_threads);
  // After that, the id that a node has been given, or none if its work was left out.
  [[nodiscard]] profile::NodeId renumbered(profile::NodeId node) const {
    return kept_ids_.empty() ? node : kept_ids_[node];
  }

 private:
  [[nodiscard]] bool is_named(profile::FunctionId function) const;
  [[nodiscard]] profile::Function::Kind kind_of(profile::NodeId node) const {
    return profile_.functions[tree_[node].function].kind;
  }
  void hide_steps(Body& body) const;
  void check_names();
  void add_omission(Body::Copy part, const std::string& reason);
  void prune();

  profile::Profile& profile_;
  std::vector<std::string> only_;
  ContextTree& tree_;
  Catalog& catalog_;
  Table<profile::NodeId, profile::Node> kept_ids_;  // once the tree has been pruned
  profile::NodeId paused_;                          // a root, once there has been a pause
  Table<Body::Copy, profile::Node> copies_;         // for as many nodes as have been asked about
};

}  // namespace eaves::collect
