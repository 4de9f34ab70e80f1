#include "memory/pattern.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace eaves::memory {
namespace {

// The widest copy at each offset within a step.
std::map<std::uint64_t, std::uint64_t> phases_of(std::span<const Copy> copies, std::uint64_t step) {
  std::map<std::uint64_t, std::uint64_t> phases;
  for (const Copy& copy : copies) {
    std::uint64_t& bytes = phases[copy.address % step];
    bytes = std::max(bytes, copy.bytes);
  }
  return phases;
}

}  // namespace

Pattern pattern_of(std::int64_t stride_bytes, std::int64_t element_bytes) {
  if (stride_bytes == 0) return Pattern::uniform;
  return std::abs(stride_bytes) == element_bytes ? Pattern::unit : Pattern::constant;
}

bool is_dense(std::span<const Copy> copies, std::int64_t step) {
  const auto length = static_cast<std::uint64_t>(std::abs(step));
  const auto phases = phases_of(copies, length);
  std::uint64_t covered = 0;  // by what reaches over from the step before
  for (const auto& [phase, bytes] : phases) {
    if (phase + bytes > length) covered = std::max(covered, phase + bytes - length);
  }
  for (const auto& [phase, bytes] : phases) {
    if (phase > covered) return false;
    covered = std::max(covered, phase + bytes);
  }
  return covered >= length;
}

std::int64_t unrolling_of(std::span<const Copy> copies, std::int64_t step) {
  const auto length = static_cast<std::uint64_t>(std::abs(step));
  const auto phases = phases_of(copies, length);
  for (std::uint64_t parts = phases.size(); parts > 1; --parts) {
    if (phases.size() % parts != 0 || length % parts != 0) continue;
    const bool repeats = std::ranges::all_of(phases, [&](const auto& phase) {
      return phases.contains((phase.first + length / parts) % length);
    });
    if (repeats) return static_cast<std::int64_t>(parts);
  }
  return 1;
}

}  // namespace eaves::memory
