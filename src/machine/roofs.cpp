#include "machine/roofs.hpp"

#include <algorithm>

namespace eaves::machine {
namespace {

// `limit` at `threads` threads, on the line between its nearest measurements on either side. No
// threads reach nothing, so that line starts at the origin where there is none below.
Roof scale(const std::vector<Roof>& measured, const Roof& limit, std::uint32_t threads) {
  Roof below{.threads = 0};
  const Roof* above = nullptr;
  for (const Roof& roof : measured) {
    if (!same_limit(roof, limit)) continue;
    if (roof.threads == threads) return roof;
    if (roof.threads < threads && roof.threads > below.threads) below = roof;
    if (roof.threads > threads && (!above || roof.threads < above->threads)) above = &roof;
  }
  Roof result = above ? *above : below;
  if (above) {
    const double share =
        static_cast<double>(threads - below.threads) / (above->threads - below.threads);
    result.value = below.value + share * (above->value - below.value);
    result.spread = std::max(below.spread, above->spread);
    // A shared memory system saturates early: it follows the threads until it meets its limit.
    if (limit.name == "DRAM" && below.threads > 0) {
      const double unsaturated = below.value * threads / below.threads;
      result.value = std::max(result.value, std::min(unsaturated, above->value));
    }
  }
  result.threads = threads;
  result.scaled = true;
  return result;
}

}  // namespace

bool same_limit(const Roof& a, const Roof& b) {
  return a.kind == b.kind && a.name == b.name && a.precision == b.precision;
}

bool are_provisional(const std::vector<Roof>& measured) {
  // Quiet machines stay well below this, virtual ones included.
  constexpr double noisy_spread = 0.1;
  const auto is_noisy = [](const Roof& roof) { return roof.spread > noisy_spread; };
  return std::ranges::count_if(measured, is_noisy) > std::ssize(measured) / 4;
}

std::uint32_t most_threads(const std::vector<Roof>& measured) {
  return measured.empty() ? 0 : std::ranges::max_element(measured, {}, &Roof::threads)->threads;
}

std::vector<Roof> roofs_for(const std::vector<Roof>& measured, std::uint32_t threads) {
  std::vector<Roof> roofs;
  for (const Roof& limit : measured) {
    const auto is_limit = [&](const Roof& roof) { return same_limit(roof, limit); };
    if (std::ranges::none_of(roofs, is_limit)) {
      roofs.push_back(scale(measured, limit, std::max(threads, 1U)));
    }
  }
  return roofs;
}

}  // namespace eaves::machine
