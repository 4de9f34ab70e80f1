// Grows a Profile's tree. Asking twice for the same child gives the same node, which is how
// threads, processes and the copies that a compiler made of one call come to share it.
#pragma once

#include <memory_resource>
#include <string_view>
#include <unordered_map>

#include "collect/catalog.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

class ContextTree {
 public:
  using Kind = profile::Node::Kind;

  ContextTree(profile::Profile& profile, Catalog& catalog)
      : nodes_(profile.nodes), catalog_(catalog) {}

  // Without a parent, a root.
  profile::NodeId function(profile::NodeId parent, Kind kind, profile::FunctionId function,
                           Site site);
  profile::NodeId loop(profile::NodeId parent, profile::LoopId loop);
  // A root that stands for no code, such as "[signal]".
  profile::NodeId stand_in(std::string_view name);

  const profile::Node& operator[](profile::NodeId node) const { return nodes_[node]; }

 private:
  struct Key {
    profile::NodeId parent;
    Kind kind;
    std::uint32_t function_or_loop;
    Site site;

    bool operator==(const Key&) const = default;
  };

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept;
  };

  Table<profile::Node>& nodes_;
  Catalog& catalog_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<Key, profile::NodeId, Hash> children_{&memory_};
};

}  // namespace eaves::collect
