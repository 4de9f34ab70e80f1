#include "views/model/grouping.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <initializer_list>

#include "profile/names.hpp"
#include "profile/profile.hpp"

namespace eaves::views {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

// Function names are looked at too, since a static link leaves only one module.
std::string_view major_group_of(std::string_view function, std::string_view module) {
  if (starts_with_any(function, {"MPI_", "PMPI_", "MPIX_"}) ||
      starts_with_any(module, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx", "mca_",
                               "libmca_", "libopen-pal", "libopen-rte", "libpmi", "libucp.",
                               "libucs.", "libuct.", "libucm.", "libfabric."})) {
    return "MPI";
  }
  if (starts_with_any(function, {"GOMP_", "gomp_", "__kmp"}) ||
      starts_with_any(module, {"libgomp", "libomp.", "libomp-", "libomp5", "libiomp"})) {
    return "OpenMP";
  }
  if (starts_with_any(module, {"libc.", "libc-", "ld-", "ld.so", "[vdso]", "[kernel]", "libm.",
                               "libm-", "libmvec", "libpthread", "libdl.", "librt.", "libnss_",
                               "libgcc_s", "libstdc++", "libc++", "libgfortran", "libquadmath"})) {
    return "System";
  }
  return "Application";
}

}  // namespace

std::string_view Grouping::group_of(const std::string& function, const std::string& module) const {
  if (function == profile::overhead_name || profile::is_region(function)) return {};
  // Otherwise solve* would take all of a program that is called solver.
  const bool in_library = module.find(".so") != std::string::npos;
  const auto rule = std::ranges::find_if(rules, [&](const Rule& candidate) {
    const char* pattern = candidate.pattern.c_str();
    return fnmatch(pattern, function.c_str(), 0) == 0 ||
           (in_library && fnmatch(pattern, module.c_str(), 0) == 0);
  });
  std::string_view group;
  if (rule != rules.end()) {
    group = rule->group;
  } else if (major) {
    group = major_group_of(function, module);
  }
  return std::ranges::find(opened, group) == opened.end() ? group : "";
}

std::vector<std::string> Grouping::names() const {
  std::vector<std::string> all;
  if (major) all = {"Application", "MPI", "OpenMP", "System"};
  for (const Rule& rule : rules) {
    if (std::ranges::find(all, rule.group) == all.end()) all.push_back(rule.group);
  }
  return all;
}

}  // namespace eaves::views
