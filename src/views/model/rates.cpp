#include "views/model/rates.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"

namespace eaves::views {
namespace {

using isa::Precision;
using machine::Roof;

// x87 is slower than any double-precision roof, so it lies under those.
std::int64_t wide_flop(const Cost& cost) { return cost.flop - cost.flop_sp - cost.flop_half; }

const Roof* highest(const std::vector<Roof>& roofs, Roof::Kind kind, Precision precision) {
  const Roof* best = nullptr;
  for (const Roof& roof : roofs) {
    const bool fits =
        roof.kind == kind && (kind == Roof::Kind::memory || roof.precision == precision);
    if (fits && roof.value > 0 && (!best || roof.value > best->value)) best = &roof;
  }
  return best;
}

// The rate if each precision ran at its peak. Half precision has no roof, and so takes no time.
std::optional<Ceiling> compute_ceiling(const std::vector<Roof>& roofs, const Cost& cost) {
  const Roof* dual = highest(roofs, Roof::Kind::compute, Precision::dual);
  const Roof* single = highest(roofs, Roof::Kind::compute, Precision::single);
  if (!dual || !single || cost.flop == cost.flop_half) return {};
  const Roof& main = main_precision(cost) == Precision::dual ? *dual : *single;
  const bool unmixed = cost.flop == wide_flop(cost) || cost.flop == cost.flop_sp;
  const double mixed = 1 / (ratio(wide_flop(cost), cost.flop) / dual->value +
                            ratio(cost.flop_sp, cost.flop) / single->value);
  return Ceiling{title_of(main), unmixed ? main.value : mixed, main.scaled};
}

}  // namespace

std::optional<double> intensity_of(const Cost& cost) {
  if (cost.bytes == 0) return {};
  return ratio(cost.flop, cost.bytes);
}

std::optional<double> gflops_of(const Model& model, const TimedCost& cost) {
  const std::int64_t elapsed_ns = model.elapsed_ns(cost);
  if (elapsed_ns == 0 || !model.run.counted) return {};
  return ratio(cost.flop, elapsed_ns);
}

Precision main_precision(const Cost& cost) {
  return wide_flop(cost) >= cost.flop_sp + cost.flop_half ? Precision::dual : Precision::single;
}

std::vector<Roof> roofs_over(const Model& model, const Timing& timing) {
  const std::uint32_t hosts = model.hosts_of(timing);
  const std::uint32_t threads = (timing.threads + hosts - 1) / hosts;
  if (machine::most_threads(model.roofs) < std::min(threads, model.machine.cores)) return {};
  std::vector<Roof> roofs = machine::roofs_for(model.roofs, threads);
  for (Roof& roof : roofs) {
    roof.value *= hosts;
    roof.threads *= hosts;
  }
  return roofs;
}

std::string title_of(const Roof& roof) {
  if (roof.kind == Roof::Kind::memory) return roof.limit.name();
  return fmt::format("{} {}", isa::name_of(roof.precision), roof.limit.name());
}

std::optional<Bounds> bounds_of(const Model& model, const TimedCost& cost) {
  if (cost.flop == 0) return {};
  const std::vector<Roof> roofs = roofs_over(model, cost.timing);
  const std::optional<double> intensity = intensity_of(cost);
  const auto memory_ceiling = [&](const Roof& roof) {
    return Ceiling{roof.limit.name(), roof.value * intensity.value_or(0), roof.scaled, roof.kind};
  };

  std::optional<Ceiling> roof = compute_ceiling(roofs, cost);
  const Roof* fastest = highest(roofs, Roof::Kind::memory, Precision::none);
  if (intensity && fastest && (!roof || memory_ceiling(*fastest).gflops < roof->gflops)) {
    roof = memory_ceiling(*fastest);
  }
  if (!roof) return {};

  Bounds bounds{*roof, *roof};
  const std::optional<double> gflops = gflops_of(model, cost);
  for (const Roof& level : roofs) {
    if (level.kind != Roof::Kind::memory || !intensity || !gflops) continue;
    const Ceiling ceiling = memory_ceiling(level);
    if (ceiling.gflops >= *gflops && ceiling.gflops < bounds.nearest.gflops)
      bounds.nearest = ceiling;
  }
  return bounds;
}

bool is_above_roof(const Model& model, const TimedCost& cost) {
  const std::optional<double> gflops = gflops_of(model, cost);
  if (!gflops) return false;
  const std::optional<Bounds> bounds = bounds_of(model, cost);
  return bounds && *gflops > bounds->roof.gflops;
}

bool is_uncertain(const Model& model, const TimedCost& cost) {
  return cost.samples < enough_samples || is_above_roof(model, cost);
}

}  // namespace eaves::views
