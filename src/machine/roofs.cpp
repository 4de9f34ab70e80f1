#include "machine/roofs.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace eaves::machine {
namespace {

// Interpolates `wanted` at `threads` threads between the nearest measurements on either side. If
// none has fewer threads, the interpolation starts at the origin.
Roof scale(const std::vector<Roof>& measured, const Roof& wanted, std::uint32_t threads) {
  Roof below{.threads = 0};
  const Roof* above = nullptr;
  for (const Roof& roof : measured) {
    if (!same_limit(roof, wanted)) continue;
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
    // DRAM bandwidth saturates early: it grows in proportion to the threads until it meets its
    // limit.
    if (wanted.limit.resource == Resource::dram && below.threads > 0) {
      const double unsaturated = below.value * threads / below.threads;
      result.value = std::max(result.value, std::min(unsaturated, above->value));
    }
  }
  result.threads = threads;
  result.scaled = true;
  return result;
}

}  // namespace

std::string Limit::name() const {
  const std::string_view what = resource_names[static_cast<std::size_t>(resource)];
  if (resource <= Resource::dram) return std::string(what);
  return fmt::format("{}{} {}", isa::name_of(width), width == isa::Width::scalar ? "" : "-bit",
                     what);
}

std::optional<Limit> limit_named(std::string_view name) {
  using enum isa::Width;
  for (std::size_t resource = 0; resource < resource_names.size(); ++resource) {
    for (const isa::Width width : {scalar, v128, v256, v512}) {
      const Limit limit{static_cast<Resource>(resource), width};
      if (limit.name() == name) return limit;
    }
  }
  return {};
}

bool same_limit(const Roof& a, const Roof& b) {
  return a.kind == b.kind && a.limit == b.limit && a.precision == b.precision;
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
