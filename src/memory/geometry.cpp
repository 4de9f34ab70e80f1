#include "memory/geometry.hpp"

#include <charconv>

#include "base/error.hpp"

namespace eaves::memory {
namespace {

constexpr std::string_view units = "KMG";
constexpr std::uint64_t largest_private_bytes = std::uint64_t{64} << 20;
constexpr std::uint64_t largest_bytes = std::uint64_t{4} << 30;

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  if (found) text.remove_prefix(1);
  return found;
}

// 0 if there is none.
std::uint32_t take_number(std::string_view& text) {
  std::uint32_t number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

std::uint64_t take_size(std::string_view& text) {
  const std::uint64_t number = take_number(text);
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    if (take(text, units[unit]) || take(text, static_cast<char>(units[unit] - 'A' + 'a'))) {
      return number << (10 * (unit + 1));
    }
  }
  return number;
}

void check(const Geometry& geometry) {
  if (geometry.size() > most_levels) fail("the cache model has at most {} levels", most_levels);
  for (std::size_t i = 0; i < geometry.size(); ++i) {
    const Level& level = geometry[i];
    const bool may_be_shared = i != 0 && i + 1 == geometry.size();
    const std::uint64_t limit = may_be_shared ? largest_bytes : largest_private_bytes;
    if (level.ways > most_ways) fail("L{} can have at most {} ways", i + 1, most_ways);
    if (level.bytes > limit) fail("L{} can have at most {} MiB", i + 1, limit >> 20);
    if (level.bytes % (level.ways * line_bytes) != 0) {
      fail("the size of L{} must be a multiple of its {} ways of {} bytes", i + 1, level.ways,
           line_bytes);
    }
    if (level.cores > 1 && !may_be_shared) fail("only the last of several caches can be shared");
  }
}

}  // namespace

Geometry parse_geometry(std::string_view text) {
  Geometry geometry;
  std::string_view rest = text;
  bool sound = true;
  do {
    Level& level = geometry.emplace_back(Level{take_size(rest)});
    if (take(rest, ':')) level.ways = take_number(rest);
    if (take(rest, ':')) level.cores = take_number(rest);
    sound = level.bytes != 0 && level.ways != 0 && level.cores != 0;
  } while (sound && take(rest, ','));
  if (!sound || !rest.empty()) {
    fail("'{}' does not describe caches; give SIZE:WAYS[:CORES] for each level, as in {}", text,
         "32K:8,1M:16,32M:16:8");
  }
  check(geometry);
  return geometry;
}

std::string to_text(const Geometry& geometry) {
  std::string text;
  for (const Level& level : geometry) {
    std::uint64_t size = level.bytes;
    std::string_view unit;
    for (std::size_t i = 0; i < units.size() && size % 1024 == 0; ++i) {
      size /= 1024;
      unit = units.substr(i, 1);
    }
    text += fmt::format("{}{}{}:{}", text.empty() ? "" : ",", size, unit, level.ways);
    if (level.cores > 1) text += fmt::format(":{}", level.cores);
  }
  return text;
}

}  // namespace eaves::memory
