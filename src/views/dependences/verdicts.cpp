#include "views/dependences/verdicts.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/ratio.hpp"
#include "capture/dependence_cells.hpp"
#include "views/dependences/loop_text.hpp"
#include "views/dependences/written_dependences.hpp"

namespace eaves::views {
namespace {

using dependence::Doubt;
using dependence::Role;

// A loop is called independent only if the contexts and copies that leave no doubt do this much of
// it.
constexpr double least_covered_share = 0.9;

// Adds up the copies, and returns the share of their instructions that is covered.
double add_copies(const Model& model, LoopVerdict& verdict) {
  double covered = 0;
  std::int64_t instructions = 0;
  bool has_watch = false;
  for (const CodeId id : verdict.copies) {
    const Code& code = model[id];
    verdict.total += code.total;
    const auto found = model.dependences.watches.find(id);
    if (found == model.dependences.watches.end()) {
      instructions += code.total.instructions;
      verdict.iterations += code.iterations;
      continue;
    }
    const profile::LoopWatch& watch = found->second;
    verdict.iterations += code.iterations * watch.unrolling;
    // A remainder of one iteration has nothing to compare it with.
    if (code.iterations > code.calls || watch.covered_iterations != 0)
      instructions += code.total.instructions;
    covered += std::min(ratio(watch.covered_iterations, code.iterations), 1.0) *
               static_cast<double>(code.total.instructions);
    if (std::exchange(has_watch, true)) {
      verdict.watch += watch;
      verdict.watch.vector_use += watch.vector_use;
    } else {
      verdict.watch = watch;
    }
  }
  return covered / static_cast<double>(std::max<std::int64_t>(instructions, 1));
}

void add_name(std::vector<std::string>& names, const std::string& name) {
  if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
}

void add_dependences(const Model& model, const BlockNames& blocks, LoopVerdict& verdict) {
  std::vector<SourceDependence> all;
  for (const CodeId id : verdict.copies) {
    for (auto [row, end] = model.dependences.rows.equal_range(id); row != end; ++row) {
      const LoopDependence& found = row->second;
      if (found.role == Role::induction) {
        add_name(verdict.inductions, found.variable.name);
      } else if (found.role == Role::temporary) {
        add_name(verdict.temporaries, found.variable.name);
      } else {
        // The debug information loses a variable that a compiler has split into vector lanes.
        const bool is_lost = found.variable.name.empty() &&
                             (found.variable.kind == profile::Variable::Kind::in_register ||
                              found.variable.kind == profile::Variable::Kind::stack);
        // A library's loop has only the line of the user's call, which does not assign its
        // variables.
        const bool has_own_line = model[id].location.line != 0;
        const std::string target =
            is_lost && has_own_line ? assigned_on(model, found.source.location) : "";
        all.push_back({found, target.empty() ? blocks.name_of(found.variable) : target});
      }
    }
  }
  std::ranges::stable_sort(all, {}, &SourceDependence::binding_order);
  std::set<std::tuple<dependence::Type, std::string, Location, Location>> seen;
  for (SourceDependence& each : all) {
    if (seen.emplace(each.type, each.name, each.source.location, each.sink.location).second)
      verdict.dependences.push_back(std::move(each));
  }
}

void decide(const Model& model, double covered, LoopVerdict& verdict) {
  profile::LoopWatch& watch = verdict.watch;
  if (!verdict.dependences.empty() && verdict.dependences.front().role < Role::bins) {
    verdict.independence = Independence::dependent;
  } else if (covered >= least_covered_share) {
    verdict.independence =
        verdict.dependences.empty() ? Independence::independent : Independence::reduction;
  } else {
    if (watch.doubt == Doubt::none) watch.doubt = Doubt::few_iterations;
    return;
  }
  // A copy that does one iteration for each entry leaves nothing unseen in exact mode. But the
  // remainder of an unrolled loop is not compared with the rest, and matters if that is short.
  const bool is_short_and_unrolled =
      watch.unrolling != 1 && watch.window < capture::enough_iterations;
  verdict.is_certain = verdict.independence == Independence::dependent ||
                       (model.access.tracing.exact && !watch.outgrew_shadow &&
                        watch.doubt <= Doubt::few_iterations && !is_short_and_unrolled);
  watch.doubt = Doubt::none;
  std::int64_t lanes = std::max<std::int64_t>(watch.window, 1);
  for (const SourceDependence& each : verdict.dependences) {
    if (each.role == Role::reduction || each.is_forward) continue;
    lanes =
        std::exchange(verdict.limits_lanes, true) ? std::min(lanes, each.distance) : each.distance;
  }
  verdict.safe_lanes = lanes;
}

Obstacle obstacle_of(const LoopVerdict& verdict) {
  const dependence::Obstacles& code = verdict.watch.obstacles;
  if (!verdict.is_innermost || verdict.watch.iterations == 0 || verdict.is_vectorised())
    return Obstacle::none;
  const auto needs_reordering = [](const SourceDependence& each) {
    return each.is_float || each.role == Role::bins;
  };
  if (verdict.independence == Independence::dependent && verdict.limits_lanes)
    return verdict.dependences.front().role == Role::reread ? Obstacle::aliasing
                                                            : Obstacle::dependence;
  if (code.exits_early) return Obstacle::early_exit;
  if (code.calls) return Obstacle::call;
  if (code.skips_vectors) return Obstacle::run_time_check;
  if (std::ranges::any_of(verdict.dependences, needs_reordering)) return Obstacle::reduction;
  if (code.diverges) return Obstacle::control_flow;
  return code.may_alias && verdict.independence != Independence::unknown ? Obstacle::aliasing
                                                                         : Obstacle::unseen;
}

}  // namespace

void merge_dependences(Model& model, const profile::Profile& profile, const Placement& placement) {
  for (const profile::LoopWatch& watch : profile.watches) {
    const auto [known, is_new] =
        model.dependences.watches.try_emplace(placement.loops[watch.loop], watch);
    if (!is_new) known->second += watch;
  }
  for (const profile::Dependence& stored : profile.dependences) {
    const CodeId loop = placement.loops[stored.loop];
    LoopDependence row{stored, placement.functions[stored.source.function],
                       placement.functions[stored.sink.function]};
    row.loop = {};
    row.variable.allocated_at = placement(row.variable.allocated_at);
    for (profile::Dependence::End* end : {&row.source, &row.sink})
      *end = {{}, placement(end->location), placement(end->module), end->offset};
    auto [same, end] = model.dependences.rows.equal_range(loop);
    while (same != end && same->second.key() != row.key()) ++same;
    if (same == end) {
      model.dependences.rows.emplace(loop, std::move(row));
    } else if (row.distance < same->second.distance) {
      same->second = std::move(row);
    }
  }
}

// Machine loops are one loop of the source if they have the same line, in the same loop and the
// same inlined copy of their function.
void Verdicts::group_loops(const Model& model) {
  std::map<std::tuple<std::optional<std::size_t>, CodeId, Location, std::vector<Location>>,
           std::size_t>
      known;
  std::set<CodeId> with_same_line;  // as a loop inside them
  for (const Context& context : model.contexts) {
    if (context.kind != profile::Node::Kind::loop) continue;
    const CodeId outer = model[context.parent].code;
    if (model[outer].is_loop() && model[outer].location == model[context.code].location)
      with_same_line.insert(outer);
  }
  for (const Context& context : model.contexts) {
    if (context.kind != profile::Node::Kind::loop || !model[context.code].is_loop() ||
        index_.contains(context.code))
      continue;
    const Code& code = model[context.code];
    std::vector<Location> path{code.library_location};
    ContextId above = context.parent;
    for (; model[above].kind == profile::Node::Kind::inlined; above = model[above].parent)
      path.push_back(model[above].call_site);
    const auto outer = index_.find(model[above].code);
    const bool is_inner = outer != index_.end();
    const Location around = is_inner ? all_[outer->second].location : model[code.function].location;
    Location location = code.location;
    if (!code.library_location.file && model.dependences.watches.contains(context.code))
      location.line = statement_line_of(
          model, location,
          around.file == location.file && around.line <= location.line ? around.line : 0,
          with_same_line.contains(context.code));
    std::size_t index = all_.size();
    if (code.location.line != 0) {
      const CodeId holder = is_inner ? code.function : model[above].code;
      index = known
                  .try_emplace({is_inner ? std::optional(outer->second) : std::nullopt, holder,
                                location, path},
                               index)
                  .first->second;
    }
    if (index == all_.size()) all_.push_back({.location = location});
    if (is_inner) all_[outer->second].is_innermost = false;
    all_[index].copies.push_back(context.code);
    index_[context.code] = index;
  }
}

Verdicts::Verdicts(const Model& model) {
  if (model.dependences.watches.empty()) return;
  group_loops(model);
  const BlockNames blocks(model);
  for (LoopVerdict& verdict : all_) {
    std::ranges::stable_sort(verdict.copies, std::greater{},
                             [&](CodeId id) { return model[id].total.instructions; });
    const double covered = add_copies(model, verdict);
    add_dependences(model, blocks, verdict);
    add_written_dependences(model, verdict);
    decide(model, covered, verdict);
    verdict.obstacle = obstacle_of(verdict);
  }
}

}  // namespace eaves::views
