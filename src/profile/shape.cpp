#include "profile/shape.hpp"

namespace eaves::profile {

bool is_well_formed(const Table<Node>& nodes) {
  for (const NodeId id : nodes.ids()) {
    const Node& node = nodes[id];
    if (node.parent ? node.parent >= id : node.kind != Node::Kind::called) return false;
    if (node.kind == Node::Kind::loop && !node.loop) return false;
  }
  return true;
}

}  // namespace eaves::profile
