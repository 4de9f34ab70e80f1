#include "collect/context_tree.hpp"

#include <utility>

#include "collect/recent.hpp"

namespace eaves::collect {

profile::NodeId ContextTree::intern(const profile::Node& node, std::uint32_t column) {
  if (2 * nodes_.size() >= entries_.size()) grow();
  const auto hash = static_cast<std::uint32_t>(hash_of<5>(
      {node.parent.index, node.function.index, node.loop.index, node.call_site.line, column}));
  for (std::size_t i = hash;; ++i) {
    Entry& entry = entries_[i & (entries_.size() - 1)];
    if (!entry.node) {
      columns_.add(column);
      entry = {hash, nodes_.add(node)};
      return entry.node;
    }
    if (entry.hash != hash) continue;
    const profile::Node& known = nodes_[entry.node];
    if (known.parent == node.parent && known.kind == node.kind && known.function == node.function &&
        known.loop == node.loop && known.call_site == node.call_site &&
        columns_[entry.node] == column) {
      return entry.node;
    }
  }
}

void ContextTree::grow() {
  for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(4 * entries_.size()))) {
    if (!entry.node) continue;
    std::size_t i = entry.hash;
    while (entries_[i & (entries_.size() - 1)].node) ++i;
    entries_[i & (entries_.size() - 1)] = entry;
  }
}

profile::NodeId ContextTree::function(profile::NodeId parent, Kind kind,
                                      profile::FunctionId function, Site site) {
  return intern({parent, kind, function, {}, site.location}, site.column);
}

profile::NodeId ContextTree::loop(profile::NodeId parent, profile::LoopId loop) {
  return intern({parent, Kind::loop, nodes_[parent].function, loop}, 0);
}

profile::NodeId ContextTree::stand_in(std::string_view name, profile::NodeId parent) {
  return function(parent, Kind::called, catalog_.stand_in(name), {});
}

}  // namespace eaves::collect
