#include "machine/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace eaves::machine {
namespace {

namespace fs = std::filesystem;

// The folders of our groups for `controller`, and of their ancestors. A container often has its own
// group mounted as the top one, so that only this one exists.
std::vector<fs::path> groups_of(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;  // none in version 2
  std::string group;
  while (getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, group)) {
    fs::path folder = root / "sys/fs/cgroup";
    if (!controllers.empty()) {
      if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
      folder /= controller;
    }
    folders.push_back(folder);
    for (const fs::path& name : fs::path(group).relative_path()) folders.push_back(folder /= name);
  }
  return folders;
}

}  // namespace

// No limit is written as "max" or -1, and both leave the number that is read below 1.
std::optional<double> cgroup_cpus(const fs::path& root) {
  std::optional<double> least;
  for (const fs::path& folder : groups_of(root, "cpu")) {
    double quota = 0;
    double period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) least = std::min(quota / period, least.value_or(quota / period));
  }
  return least;
}

std::optional<std::uint64_t> cgroup_memory_bytes(const fs::path& root) {
  std::optional<std::uint64_t> least;
  for (const fs::path& folder : groups_of(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      std::uint64_t bytes = 0;
      std::ifstream(folder / file) >> bytes;
      if (bytes > 0) least = std::min(bytes, least.value_or(bytes));
    }
  }
  return least;
}

}  // namespace eaves::machine
