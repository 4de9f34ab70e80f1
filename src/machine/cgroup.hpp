// What this process's control groups allow it, under version 1 or 2 of their interface.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace eaves::machine {

// Each gives the tightest limit of the group and its ancestors, if there is one. /proc and /sys are
// looked for under `root`.
std::optional<double> cgroup_cpus(const std::filesystem::path& root = "/");
std::optional<std::uint64_t> cgroup_memory_bytes(const std::filesystem::path& root = "/");

}  // namespace eaves::machine
