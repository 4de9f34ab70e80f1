#include "views/model/access_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "base/error.hpp"
#include "views/model/lookup.hpp"
#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {
namespace {

struct Level {
  std::string_view key;
  machine::Resource roof;
};
// In the order of profile::CacheTraffic::bytes.
constexpr std::array<Level, 3> levels{{{"l2", machine::Resource::l2},
                                       {"l3", machine::Resource::l3},
                                       {"dram", machine::Resource::dram}}};

// An estimate that covers most of a dot's instructions stands for all of them.
std::optional<std::int64_t> for_whole(const profile::Estimate& estimate, const Code& code) {
  const std::int64_t all = dot_of(code).instructions;
  if (estimate.instructions == 0 || 2 * estimate.instructions < all) return {};
  if (estimate.instructions >= all) return estimate.value;
  return std::llround(static_cast<double>(estimate.value) * static_cast<double>(all) /
                      static_cast<double>(estimate.instructions));
}

std::optional<std::int64_t> bytes_at(const Model& model, CodeId id, std::size_t level) {
  return for_whole(model.access.traffic_of(id).bytes[level], model[id]);
}

std::optional<double> intensity_at(const Model& model, CodeId id, std::size_t level) {
  const std::optional<std::int64_t> bytes = bytes_at(model, id, level);
  if (bytes.value_or(0) == 0) return {};
  return static_cast<double>(dot_of(model[id]).flop) / static_cast<double>(*bytes);
}

bool is_above_bound(const Model& model, CodeId id) {
  const std::optional<double> gflops = gflops_of(model, dot_of(model[id]));
  const std::optional<Ceiling> bound = gflops ? bound_of(model, id) : std::nullopt;
  return bound && *gflops > bound->gflops;
}

Cell cell_of(std::optional<std::int64_t> count) { return count ? Cell(*count) : Cell(); }

[[noreturn]] void fail_with_nearest_loops(const Model& model, const std::string& name) {
  constexpr std::size_t listed = 5;
  const std::size_t colon = name.rfind(':');
  const std::string path = name.substr(0, colon);
  const std::string file = path.substr(path.rfind('/') + 1) + ':';
  const long line = colon == std::string::npos ? 0 : std::atol(name.c_str() + colon + 1);

  std::vector<CodeId> loops = codes_within(model, "");
  std::erase_if(loops, [&](CodeId id) { return !model[id].is_loop(); });
  // Those in the same file come first, by distance; then the others, by weight.
  std::ranges::stable_sort(loops, {}, [&](CodeId id) {
    const Code& loop = model[id];
    const bool is_near = model.place(loop.location).starts_with(file);
    return std::tuple(!is_near, is_near ? std::labs(loop.location.line - line) : 0,
                      -weight_of(model, loop.self));
  });
  std::vector<std::string> names;
  for (const CodeId id : loops) {
    const std::string text =
        fmt::format("{} in {}", handle_of(model, id), model[model[id].function].name);
    if (names.size() < listed && std::ranges::count(names, text) == 0) names.push_back(text);
  }
  fail("no loop ran at or in '{}'; the nearest are {}", name, join(names, ", "));
}

}  // namespace

void merge_accesses(Model& model, const profile::Profile& profile, const Placement& placement) {
  Accesses& all = model.access;
  if (!all.collected()) all.tracing = profile.tracing;
  for (profile::Access row : profile.accesses) {
    const CodeId site = placement.loops[std::exchange(row.site, {})];
    const CodeId function = placement.functions[std::exchange(row.function, {})];
    if (!site || !model[site].is_loop()) continue;  // it lies in a group
    row.location = placement(row.location);
    row.variable.allocated_at = placement(row.variable.allocated_at);
    const auto [known, is_new] = all.rows.try_emplace({site, function, row.key()}, row);
    if (!is_new) known->second += row;
  }
  for (const auto& [node, traffic] : profile.cache_traffic) {
    all.traffic[dot_holding(model, placement.contexts[node])] += traffic;
  }
  for (const auto& [node, stalls] : profile.stalls)
    all.stalls[dot_holding(model, placement.contexts[node])] += stalls;
  for (profile::StallSource source : profile.stall_sources) {
    auto& sources =
        all.stall_sources[dot_holding(model, placement.contexts[std::exchange(source.node, {})])];
    source.location = placement(source.location);
    source.variable.allocated_at = placement(source.variable.allocated_at);
    const auto same = std::ranges::find_if(sources, [&](const profile::StallSource& other) {
      return other.kind == source.kind && other.location == source.location &&
             other.variable.identity() == source.variable.identity();
    });
    if (same != sources.end())
      same->weight += source.weight;
    else
      sources.push_back(std::move(source));
  }
  for (const profile::LoopSpan& span : profile.spans) {
    profile::LoopSpan& sum = all.spans[placement.loops[span.loop]];
    sum.add_trips(span.fewest_trips, span.most_trips);
    sum.footprint_bytes = std::max(sum.footprint_bytes, span.footprint_bytes);
  }
}

void require_accesses(const Model& model) {
  if (model.access.collected()) return;
  fail("this result has no memory accesses; collect them with `eaves run -- {}`",
       shell_command(model.run.command));
}

eaves::Table<std::uint8_t, Code> loops_selected(const Model& model, const std::string& name) {
  const std::string& wanted = name.empty() ? model.access.tracing.loop : name;
  eaves::Table<std::uint8_t, Code> selected(model.codes.size());
  eaves::Table<std::uint8_t, Code> named(model.codes.size());
  try {
    for (const CodeId id : codes_within(model, wanted)) named[id] = 1;
  } catch (const Error&) {
    fail_with_nearest_loops(model, wanted);
  }
  eaves::Table<std::uint8_t, Context> inside;
  for (const Context& context : model.contexts) {
    inside.add(named[context.code] | (context.parent ? inside[context.parent] : 0));
    if (inside.back() != 0 && model[context.code].is_loop()) selected[context.code] = 1;
  }
  // A function without loops can still hold the accesses of a loop that calls it.
  for (const auto& [key, row] : model.access.rows) {
    if (named[key.function] != 0) selected[key.function] = 1;
  }
  if (!wanted.empty() && std::ranges::count(selected, 1) == 0) {
    fail_with_nearest_loops(model, wanted);
  }
  return selected;
}

std::string describe_tracing(const Model& model) {
  return model.access.tracing.exact ? "every access was traced, and nothing timed"
                                    : "traced in bursts, and scaled up";
}

std::string describe_cache_model(const Model& model) {
  return "traffic is modelled, for caches of " + model.access.tracing.caches;
}

std::optional<Ceiling> bound_of(const Model& model, CodeId id) {
  const TimedCost& dot = dot_of(model[id]);
  const std::optional<Bounds> bounds = bounds_of(model, dot);
  if (!bounds || !bytes_at(model, id, levels.size() - 1)) return {};
  Ceiling lowest = bounds->roof;
  for (const machine::Roof& roof : roofs_over(model, dot.timing)) {
    const auto* level = std::ranges::find(levels, roof.limit.resource, &Level::roof);
    if (level == levels.end() || !(roof.value > 0)) continue;
    const std::optional<double> intensity = intensity_at(model, id, level - levels.begin());
    if (intensity && roof.value * *intensity < lowest.gflops) {
      lowest = {roof.limit.name(), roof.value * *intensity, roof.scaled, roof.kind};
    }
  }
  return lowest;
}

void add_cache_columns(Table& table, const Model& model, const PerRow<CodeId>& code) {
  const std::size_t first = table.columns.size();
  const auto add = column_adder(table, code);
  add("l1_misses", Unit::count, [&](CodeId id) {
    return cell_of(for_whole(model.access.traffic_of(id).l1_misses, model[id]));
  });
  for (std::size_t level = 0; level < levels.size(); ++level) {
    add(fmt::format("{}_bytes", levels[level].key), Unit::bytes,
        [&model, level](CodeId id) { return cell_of(bytes_at(model, id, level)); });
  }
  cover_from(table, first, Covers::dot);
}

void add_level_columns(Table& table, const Model& model, const PerRow<CodeId>& code) {
  const std::size_t first = table.columns.size();
  const auto add = column_adder(table, code);
  for (std::size_t level = 0; level < levels.size(); ++level) {
    add(fmt::format("{}_intensity", levels[level].key), Unit::number, [&model, level](CodeId id) {
      return number_cell(intensity_at(model, id, level));
    }).more_is_better = true;
  }
  const auto of_bound = [&model](auto field) {
    return [&model, field](CodeId id) {
      const std::optional<Ceiling> bound = bound_of(model, id);
      return bound ? Cell((*bound).*field) : Cell();
    };
  };
  add("bound_by", Unit::none, of_bound(&Ceiling::name));
  add("bound_gflops", Unit::number, of_bound(&Ceiling::gflops));
  Column& percent = add("percent_of_bound", Unit::percent, [&](CodeId id) {
    const std::optional<Ceiling> bound = bound_of(model, id);
    const std::optional<double> gflops = gflops_of(model, dot_of(model[id]));
    return bound && gflops ? Cell(100 * *gflops / bound->gflops) : Cell();
  });
  percent.more_is_better = true;
  percent.mark = [&model, code](std::size_t row) {
    const bool is_rough = is_uncertain(model, dot_of(model[code(row)])) ||
                          is_above_bound(model, code(row)) || machine::are_provisional(model.roofs);
    return is_rough ? Mark::uncertain : Mark::none;
  };
  add("above_bound", Unit::none, [&](CodeId id) { return is_above_bound(model, id); });
  cover_from(table, first, Covers::dot);
}

}  // namespace eaves::views
