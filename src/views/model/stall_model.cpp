#include "views/model/stall_model.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/ratio.hpp"
#include "views/model/block_names.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {

profile::Stalls stalls_of(const Model& model, CodeId id) {
  const auto found = model.access.stalls.find(id);
  if (found == model.access.stalls.end()) return {};
  profile::Stalls stalls = found->second;
  const std::int64_t all = dot_of(model[id]).instructions;
  const auto scale_up = [&](std::int64_t& covered, std::initializer_list<std::int64_t*> counts) {
    constexpr double least_covered_share = 0.05;
    const double scale = ratio(covered, all) >= least_covered_share ? ratio(all, covered) : 0;
    for (std::int64_t* count : counts) *count = std::llround(static_cast<double>(*count) * scale);
    covered = scale > 0 ? all : 0;
  };
  auto& [l2, l3, dram] = stalls.unprefetched;
  auto& [l2_exposed, l3_exposed, dram_exposed] = stalls.exposed;
  scale_up(stalls.modelled_instructions,
           {&stalls.branches, &stalls.mispredictions, &stalls.exit_mispredictions,
            &stalls.resolve_cycles, &stalls.misses, &stalls.strided_misses, &l2, &l3, &dram,
            &l2_exposed, &l3_exposed, &dram_exposed, &stalls.dependent_misses, &stalls.tlb_misses,
            &stalls.conflict_misses});
  scale_up(stalls.searched_instructions, {&stalls.false_transfers, &stalls.true_transfers});
  return stalls;
}

const profile::StallSource* main_source(const Model& model, CodeId id, StallKind kind) {
  const auto found = model.access.stall_sources.find(id);
  if (found == model.access.stall_sources.end()) return nullptr;
  const profile::StallSource* main = nullptr;
  for (const profile::StallSource& source : found->second)
    if (source.kind == kind && (main == nullptr || source.weight > main->weight)) main = &source;
  return main;
}

std::string variable_text(const Model& model, const profile::Variable& variable) {
  if (!variable.name.empty()) return '`' + variable.name + '`';
  const std::string place = BlockNames(model).of(variable);
  return place.empty() ? "" : "the block from " + place;
}

std::string source_text(const Model& model, const profile::StallSource* source,
                        std::string_view preposition) {
  if (source == nullptr) return {};
  std::string text = variable_text(model, source->variable);
  if (!text.empty()) text = fmt::format(" {} {}", preposition, text);
  const std::string place = model.place(source->location);
  if (place.empty()) return text;
  return fmt::format("{}{} at {}", text, text.ends_with('`') || text.empty() ? "" : ",", place);
}

}  // namespace eaves::views
