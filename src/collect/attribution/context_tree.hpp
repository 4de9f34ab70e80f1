// Grows a Profile's tree. Asking twice for the same child gives the same node, which is how
// threads, processes and the copies that a compiler made of one call come to share it.
#pragma once

#include <cstdint>

#include "base/index.hpp"
#include "collect/catalog.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

class ContextTree {
 public:
  using Kind = profile::Node::Kind;

  ContextTree(profile::Profile& profile, Catalog& catalog)
      : nodes_(profile.nodes), catalog_(catalog) {}

  // Makes room for about so many nodes.
  void expect(std::size_t nodes) {
    nodes_.reserve(2 * nodes);
    columns_.reserve(2 * nodes);
    index_.reserve(nodes);
  }

  // Without a parent, a root.
  profile::NodeId function(profile::NodeId parent, Kind kind, profile::FunctionId function,
                           Site site);
  profile::NodeId loop(profile::NodeId parent, profile::LoopId loop);
  // A node that stands for no code, such as "[signal]".
  profile::NodeId stand_in(const profile::StandIn& row, profile::NodeId parent = {});

  const profile::Node& operator[](profile::NodeId node) const { return nodes_[node]; }

 private:
  profile::NodeId intern(const profile::Node& node, std::uint32_t column);

  Table<profile::Node>& nodes_;
  Catalog& catalog_;
  Table<std::uint32_t, profile::Node> columns_;
  Index<profile::Node> index_;
};

}  // namespace eaves::collect
