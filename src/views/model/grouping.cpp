#include "views/model/grouping.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "profile/ownership.hpp"

namespace eaves::views {

std::string_view Grouping::group_of(const Model& model, const Code& function) const {
  if (function.is_overhead() || function.is_region()) return {};
  const std::string module = model.module_name(function.module);
  // Otherwise solve* would take all of a program that is called solver.
  const bool in_library = module.find(".so") != std::string::npos;
  const auto rule = std::ranges::find_if(rules, [&](const Rule& candidate) {
    const char* pattern = candidate.pattern.c_str();
    return fnmatch(pattern, function.bare_name.c_str(), 0) == 0 ||
           (in_library && fnmatch(pattern, module.c_str(), 0) == 0);
  });
  std::string_view group;
  if (rule != rules.end()) {
    group = rule->group;
  } else if (major) {
    static const profile::Module unknown;
    const profile::Module& its = function.module ? model.modules[function.module] : unknown;
    group = major_groups[static_cast<std::size_t>(profile::runtime_of(function.bare_name, its))];
  }
  return std::ranges::find(opened, group) == opened.end() ? group : "";
}

std::vector<std::string> Grouping::names() const {
  std::vector<std::string> all;
  if (major) all.assign(major_groups.begin(), major_groups.end());
  for (const Rule& rule : rules) {
    if (std::ranges::find(all, rule.group) == all.end()) all.push_back(rule.group);
  }
  return all;
}

}  // namespace eaves::views
