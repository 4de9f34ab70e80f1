// The sizes of a machine's data caches, and the notation in which users and the engine get them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace eaves::memory {

// On every x86-64 processor.
inline constexpr std::uint64_t line_bytes = 64;
inline constexpr std::size_t most_levels = 3;
inline constexpr std::uint32_t most_ways = 1024;

struct Level {
  std::uint64_t bytes = 0;
  std::uint32_t ways = 0;
  std::uint32_t cores = 1;  // that share it

  [[nodiscard]] std::uint64_t sets() const { return bytes / line_bytes / ways; }
  bool operator==(const Level&) const = default;
};

// Innermost first. Only the last of several levels can be shared.
using Geometry = std::vector<Level>;

// From such as "32K:8,1M:16,32M:16:8", which is SIZE:WAYS[:CORES] for each level. Fails, saying
// what is wrong.
Geometry parse_geometry(std::string_view text);
std::string to_text(const Geometry& geometry);

}  // namespace eaves::memory
