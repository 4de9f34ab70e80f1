#include "collect/source/user_lines.hpp"

#include <map>
#include <utility>

#include "profile/ownership.hpp"

namespace eaves::collect {

bool UserLines::is_in_library(profile::Location location) {
  if (!location.file) return false;
  while (is_library_.size() <= location.file.index) {
    const profile::FileId next{static_cast<std::uint32_t>(is_library_.size())};
    is_library_.add(profile::is_library_source(profile_.files[next].path) ? 1 : 0);
  }
  return is_library_[location.file] != 0;
}

profile::Location UserLines::of(profile::NodeId node, profile::Location location) {
  if (!is_in_library(location)) return location;
  const auto module_of = [&](profile::NodeId id) {
    return profile_.functions[profile_.nodes[id].function].module;
  };
  for (profile::NodeId id = node;; id = profile_.nodes[id].parent) {
    const profile::Node& at = profile_.nodes[id];
    if (!at.parent || module_of(at.parent) != module_of(node)) return location;
    if (at.call_site.line != 0 && !is_in_library(at.call_site)) return at.call_site;
  }
}

void move_loops_to_user_lines(profile::Profile& profile) {
  UserLines user_lines(profile);
  std::map<profile::LoopId, profile::Location> targets;  // without a line where contexts disagree
  for (const profile::NodeId id : profile.nodes.ids()) {
    const profile::LoopId loop = profile.nodes[id].loop;
    if (!loop || !user_lines.is_in_library(profile.loops[loop].location)) continue;
    const profile::Location line = user_lines.of(id, profile.loops[loop].location);
    profile::Location& target = targets.try_emplace(loop, line).first->second;
    if (target != line) target = {};
  }
  for (const auto& [id, target] : targets) {
    profile::Loop& loop = profile.loops[id];
    if (target.line != 0 && target != loop.location) {
      loop.library_location = std::exchange(loop.location, target);
    }
  }
}

}  // namespace eaves::collect
