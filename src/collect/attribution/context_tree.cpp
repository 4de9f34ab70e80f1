#include "collect/attribution/context_tree.hpp"

namespace eaves::collect {

profile::NodeId ContextTree::intern(const profile::Node& node, std::uint32_t column) {
  const auto matches = [&](profile::NodeId id) {
    const profile::Node& known = nodes_[id];
    return known.parent == node.parent && known.kind == node.kind &&
           known.function == node.function && known.loop == node.loop &&
           known.call_site == node.call_site && columns_[id] == column;
  };
  return index_.intern(
      hash_of(node.parent.index, node.function.index, node.loop.index, node.call_site.line, column),
      matches, [&] {
        columns_.add(column);
        return nodes_.add(node);
      });
}

profile::NodeId ContextTree::function(profile::NodeId parent, Kind kind,
                                      profile::FunctionId function, Site site) {
  return intern({parent, kind, function, {}, site.location}, site.column);
}

profile::NodeId ContextTree::loop(profile::NodeId parent, profile::LoopId loop) {
  return intern({parent, Kind::loop, nodes_[parent].function, loop}, 0);
}

profile::NodeId ContextTree::stand_in(const profile::StandIn& row, profile::NodeId parent) {
  return function(parent, Kind::called, catalog_.stand_in(row), {});
}

}  // namespace eaves::collect
