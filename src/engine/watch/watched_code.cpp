#include "engine/watch/watched_code.hpp"

#include <algorithm>

#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// Upper bounds for one instruction.
constexpr Address code_bytes_per_step = 256;
constexpr Address trail_bytes_per_step = 128;

// They are tested one after another.
constexpr std::uint32_t most_indirect_targets = 24;

}  // namespace

WatchedRun* WatchedCode::run_at(const Context& context, Address address) {
  return translate(context, address, runs_[{&context, address}]);
}

WatchedRun* WatchedCode::cold_run_at(const Context& context, Address address) {
  if (runs_.contains({&context, address})) return run_at(context, address);
  WatchedRun& run = runs_[{context.routine, address}];
  run.is_shared = true;
  // Amounts are counts of the program, and need their context.
  return !run.has_gauges && translate(context, address, run) != nullptr ? &run
                                                                        : run_at(context, address);
}

WatchedRun* WatchedCode::translate(const Context& context, Address address, WatchedRun& run) {
  Routine& routine = *context.routine;
  if (routine.retired) return nullptr;
  if (run.code != nullptr) return &run;

  const Run* known = engine_.routines.run_at(routine, address);
  const Steps steps = engine_.routines.read_run(routine, address);
  if (known == nullptr || steps.empty() || steps.back().end() != known->range.end ||
      steps.size() * trail_bytes_per_step > trail::margin ||
      steps.size() * code_bytes_per_step > engine_.cache.room() / 2)
    return nullptr;
  run.has_gauges = std::ranges::any_of(
      steps, [](const Step& step) { return bool{x86::gauge_of(step.instruction)}; });
  if (run.is_shared && run.has_gauges) return nullptr;
  if (run.stretches.empty()) run.stretches = stretches_.cut(context, steps);
  if (run.stretches.empty()) return nullptr;
  for (Stretch& stretch : run.stretches) {
    stretch.is_shared = run.is_shared;
    if (run.is_shared) stretch.loop_cell = stretches_.whole_thread().cell;
  }
  run.fragment = {.routine = &routine};
  Recorder(engine_, run, edges_).translate(*known, steps);
  ++translations_;
  return &run;
}

void WatchedCode::chain(std::uint32_t index, const Link& link, WatchedRun& run) {
  Edge& edge = edges_[index];
  const bool may_end_mpi_call = link.source->watched && edge.is_indirect;
  if (edge.is_shared || run.is_shared || link.hooked || may_end_mpi_call || link.adopts() ||
      link.pushes_detour || engine_.cache.nearly_full() ||
      edge.targets >= (edge.is_indirect ? most_indirect_targets : 1))
    return;
  Recorder(engine_, run, edges_).chain(edge, link);
  edges_into_[link.context->routine].push_back(&edge);
}

void WatchedCode::retire(const Routine& routine) {
  if (const auto edges = edges_into_.extract(&routine))
    for (Edge* edge : edges.mapped()) edge->unchain();
}

void WatchedCode::discard() {
  for (auto& [key, run] : runs_) run.code = nullptr;
  edges_into_.clear();
  edges_.clear();
}

}  // namespace eaves::engine
