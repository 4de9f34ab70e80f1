#include "views/dependences/pragmas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "views/dependences/loop_text.hpp"
#include "views/units.hpp"

namespace eaves::views {
namespace {

std::string_view operator_of(dependence::Combiner combiner, bool in_fortran) {
  using enum dependence::Combiner;
  if (in_fortran && combiner >= bit_and)
    return combiner == bit_and ? "iand" : combiner == bit_or ? "ior" : "ieor";
  return dependence::combiner_names[static_cast<std::size_t>(combiner)];
}

std::string_view without_scope(std::string_view name) { return name.substr(name.rfind(':') + 1); }

// Returns the clauses, each after a space.
std::optional<std::string> clauses_of(const Model& model, const LoopVerdict& verdict) {
  const Code& loop = model[verdict.loop()];
  if (loop.library_location.file || verdict.watch.obstacles.exits_early) return {};
  std::optional<LoopText> text = loop_text_at(model, verdict.location);
  if (!text || !text->is_counted) return {};
  std::vector<Assigned>& assigned = text->assigned;

  std::map<std::string, std::vector<std::string>> lists;  // by the text that opens each
  std::vector<std::string> reduced;
  for (const SourceDependence& each : verdict.dependences) {
    const std::string name(without_scope(each.name));
    if (each.combiner == dependence::Combiner::none || std::ranges::count(reduced, name) != 0)
      continue;
    const auto variable = std::ranges::find(assigned, name, &Assigned::name);
    // A clause can name a whole array, but not one element or what a pointer leads to.
    if (variable == assigned.end() ||
        (variable->is_element &&
         (each.role != dependence::Role::bins || each.variable.name.empty())))
      return {};
    assigned.erase(variable);
    reduced.push_back(name);
    lists[fmt::format("reduction({}:",
                      operator_of(each.combiner, is_fortran(model, loop.location)))]
        .push_back(name);
  }

  std::string clauses;
  std::vector<std::string> temporaries = verdict.temporaries;
  for (const Assigned& each : assigned) {
    if (each.is_set && !each.is_element && each.exposed_line != 0) return {};
    const bool is_temporary = std::erase(temporaries, each.name) != 0;
    if (is_temporary || (each.is_set && !each.is_element)) {
      lists[each.is_used_after ? "lastprivate(" : "private("].push_back(each.name);
    } else if (!each.is_element) {
      if (!verdict.is_innermost || each.steps.size() != 1 || each.steps[0].empty()) return {};
      clauses += fmt::format(" linear({}:{})", each.name, each.steps[0]);
    }
  }
  // An array that only a callee fills is private too, unless the loop itself declares it.
  for (const std::string& name : temporaries) {
    if (text->outer_names.contains(name)) lists["private("].push_back(name);
  }
  for (const auto& [opening, names] : lists)
    clauses += fmt::format(" {}{})", opening, join(names, ", "));
  return clauses;
}

}  // namespace

std::string simd_pragma(const Model& model, const LoopVerdict& verdict) {
  if (!verdict.is_innermost || verdict.safe_lanes.value_or(0) < 2) return "";
  const auto has_bins = [](const SourceDependence& each) {
    return each.role == dependence::Role::bins;
  };
  // The least distance between irregular accesses is a matter of the input.
  const auto is_irregular = [](const SourceDependence& each) {
    return !each.is_regular && each.role != dependence::Role::reduction;
  };
  if (std::ranges::any_of(verdict.dependences, has_bins) ||
      std::ranges::any_of(verdict.dependences, is_irregular))
    return "";
  const std::optional<std::string> clauses = clauses_of(model, verdict);
  if (!clauses) return "";
  return fmt::format(
      "{} simd{}{}", is_fortran(model, model[verdict.loop()].location) ? "!$omp" : "#pragma omp",
      verdict.limits_lanes ? fmt::format(" safelen({})", *verdict.safe_lanes) : "", *clauses);
}

std::string parallel_pragma(const Model& model, const LoopVerdict& verdict) {
  const std::optional<std::string> clauses =
      verdict.is_parallel() ? clauses_of(model, verdict) : std::nullopt;
  if (!clauses) return "";
  return (is_fortran(model, model[verdict.loop()].location) ? "!$omp parallel do"
                                                            : "#pragma omp parallel for") +
         *clauses;
}

}  // namespace eaves::views
