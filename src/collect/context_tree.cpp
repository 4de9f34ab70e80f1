#include "collect/context_tree.hpp"

namespace eaves::collect {

std::size_t ContextTree::Hash::operator()(const Key& key) const noexcept {
  std::size_t hash = key.parent.index;
  for (const std::uint32_t part : {key.function_or_loop, key.site.location.line, key.site.column}) {
    hash = hash * 0x9e3779b97f4a7c15 + part;
  }
  return hash;
}

profile::NodeId ContextTree::function(profile::NodeId parent, Kind kind,
                                      profile::FunctionId function, Site site) {
  profile::NodeId& node = children_[{parent, kind, function.index, site}];
  if (!node) node = nodes_.add({parent, kind, function, {}, site.location});
  return node;
}

profile::NodeId ContextTree::loop(profile::NodeId parent, profile::LoopId loop) {
  profile::NodeId& node = children_[{parent, Kind::loop, loop.index}];
  if (!node) node = nodes_.add({parent, Kind::loop, nodes_[parent].function, loop});
  return node;
}

profile::NodeId ContextTree::stand_in(std::string_view name) {
  return function({}, Kind::called, catalog_.stand_in(name), {});
}

}  // namespace eaves::collect
