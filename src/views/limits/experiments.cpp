#include "views/limits/experiments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {

void merge_experiments(Model& model, const profile::Profile& profile, const Placement& placement) {
  for (const profile::Experiment& row : profile.experiments) {
    const CodeId id = row.loop ? placement.loops[row.loop] : placement.functions[row.function];
    model.experiments[{id, row.variant}] += {row.ns, row.instructions};
  }
}

std::optional<double> copy_ns(const Model& model, CodeId id, Variant variant) {
  const auto found = model.experiments.find({id, variant});
  if (found == model.experiments.end() || found->second.value == 0) return {};
  // A function may be inlined in several places, of which only some have such a variant.
  const auto unchanged = model.experiments.find({id, Variant::unchanged});
  if (unchanged == model.experiments.end() ||
      2 * found->second.instructions < unchanged->second.instructions)
    return {};
  return ratio(found->second.value, found->second.instructions) *
         static_cast<double>(dot_of(model[id]).instructions);
}

std::set<Location> lines_on_chains(const Model& model) {
  std::set<Location> lines;
  for (const auto& [address, each] : model.disassembly) {
    if (each.is_on_chain && each.location.line != 0) lines.insert(each.location);
  }
  return lines;
}

void add_core_demands(const Model& model, CodeId id, analysis::Demands& demands) {
  using analysis::Limit;
  const std::optional<double> whole = copy_ns(model, id, Variant::unchanged);
  if (!whole) return;
  const auto at_most = [&](Variant variant, double most) {
    return std::min(copy_ns(model, id, variant).value_or(most), most);
  };
  const double unchained = at_most(Variant::no_chains, *whole);
  const bool has_chains = copy_ns(model, id, Variant::no_chains).has_value();
  const double bare =
      at_most(has_chains ? Variant::no_chains_or_divisions : Variant::no_divisions, unchained);

  const Code& code = model[id];
  const std::int64_t count = code.is_loop() ? code.iterations : code.calls;
  const auto each = [&](double ns) {
    return format(ns / 1e9 / static_cast<double>(std::max<std::int64_t>(count, 1)), Unit::seconds);
  };
  const char* unit = count == 0 ? "" : code.is_loop() ? " an iteration" : " a call";
  std::string evidence =
      fmt::format("It took {}{}; a copy with its data in L1 takes {}",
                  each(static_cast<double>(dot_of(code).cpu_ns)), unit, each(*whole));
  constexpr double notable = 0.9;
  if (unchained < notable * *whole)
    evidence += fmt::format(", and {} with its dependency chains cut", each(unchained));
  if (bare < notable * unchained) {
    evidence += fmt::format(", and {} with multiplications for its divisions{}", each(bare),
                            unchained < notable * *whole ? " too" : "");
  }
  evidence += '.';
  demands[Limit::throughput] = {bare, evidence};
  demands[Limit::divider] = {unchained, evidence};
  demands[Limit::dependency_chain] = {*whole, evidence};
}

}  // namespace eaves::views
