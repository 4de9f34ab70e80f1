#include "engine/clients/memory_tracing/traced_code.hpp"

#include <algorithm>
#include <utility>

#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// Upper bounds for one instruction.
constexpr Address code_bytes_per_step = 256;
constexpr Address buffer_bytes_per_step = 128;

// The chained targets of an indirect edge are tested one after another.
constexpr std::uint32_t most_indirect_targets = 24;

bool fits_in_cache(const Engine& engine, std::size_t steps) {
  return steps * code_bytes_per_step <= engine.cache.room() / 2;
}

}  // namespace

TracedCodeBlock* TracedCode::basic_block_at(const Context& context, Address address) {
  return translate(context, address, basic_blocks_[{&context, address}]);
}

TracedCodeBlock* TracedCode::cold_block_at(const Context& context, Address address) {
  if (basic_blocks_.contains({&context, address}) || !is_recorded(context))
    return basic_block_at(context, address);
  TracedCodeBlock& basic_block = basic_blocks_[{context.routine, address}];
  basic_block.is_shared = true;
  // Probe values are counts of the program, and need their context.
  return !basic_block.has_value_probes && translate(context, address, basic_block) != nullptr
             ? &basic_block
             : basic_block_at(context, address);
}

bool TracedCode::is_recorded(const Context& context) const {
  return !engine_.settings.tracing.exact || !context.is_in_synchronisation();
}

TracedCodeBlock* TracedCode::translate(const Context& context, Address address,
                                       TracedCodeBlock& basic_block) {
  Routine& routine = *context.routine;
  if (routine.retired || context.cold) return nullptr;
  if (std::exchange(basic_block.revivals, routine.revivals) != routine.revivals)
    basic_block.code = nullptr;
  if (basic_block.code != nullptr) return &basic_block;

  const BasicBlock* known = engine_.routines.basic_block_at(routine, address);
  const Steps steps = engine_.routines.read_basic_block(routine, address);
  if (known == nullptr || steps.empty() || steps.back().end() != known->range.end ||
      steps.size() * buffer_bytes_per_step > trace_buffer::margin ||
      !fits_in_cache(engine_, steps.size()))
    return nullptr;
  // Only baseline code tells the engine of a context's first FLOP.
  if (context.awaits_flop && has_flop(steps)) return nullptr;
  basic_block.has_value_probes = std::ranges::any_of(
      steps, [](const Step& step) { return bool{x86::value_probe_of(step.instruction)}; });
  if (basic_block.is_shared && basic_block.has_value_probes) return nullptr;
  if (basic_block.traced_blocks.empty() && !is_recorded(context))
    basic_block.traced_blocks = {{.is_recorded = false,
                                  .context = &context,
                                  .steps = static_cast<std::uint32_t>(steps.size())}};
  if (basic_block.traced_blocks.empty())
    basic_block.traced_blocks = traced_blocks_.cut(context, steps);
  if (basic_block.traced_blocks.empty()) return nullptr;
  for (TracedBlock& traced_block : basic_block.traced_blocks) {
    traced_block.is_shared = basic_block.is_shared;
    if (basic_block.is_shared) traced_block.loop_cell = traced_blocks_.whole_thread().cell;
  }
  basic_block.fragment = {.routine = &routine};
  TracingEmitter(engine_, basic_block, basic_block.fragment, edges_).translate(*known, steps);
  ++translations_;
  return &basic_block;
}

void TracedCode::chain(std::uint32_t index, const Link& link, TracedCodeBlock& basic_block) {
  TracedEdge& edge = edges_[index];
  const bool may_end_hooked_call = link.source->has_hooked_return && edge.is_indirect;
  if (edge.is_shared || basic_block.is_shared || link.hook != nullptr || may_end_hooked_call ||
      link.pushes_shadow_entry || engine_.cache.nearly_full() ||
      edge.targets >= (edge.is_indirect ? most_indirect_targets : 1))
    return;
  Routine& routine = *link.context->routine;
  const Steps loop = index == basic_block.backward_edge && link.context == link.source
                         ? engine_.routines.read_basic_block(routine, link.target)
                         : Steps{};
  if (loop.size() == basic_block.traced_blocks.front().steps &&
      fits_in_cache(engine_, std::max(loop.size(), TracingEmitter::most_unrolled_steps))) {
    basic_block.loop_fragment = {.routine = &routine};
    TracingEmitter(engine_, basic_block, basic_block.loop_fragment, edges_).chain_loop(link, loop);
  } else {
    TracingEmitter(engine_, basic_block, basic_block.fragment, edges_).chain(edge, link);
  }
  edges_into_[&routine].push_back(&edge);
}

void TracedCode::retire(const Routine& routine) {
  if (const auto edges = edges_into_.extract(&routine))
    for (TracedEdge* edge : edges.mapped()) edge->unchain();
}

void TracedCode::discard() {
  for (auto& [key, basic_block] : basic_blocks_) basic_block.code = nullptr;
  edges_into_.clear();
  edges_.clear();
}

}  // namespace eaves::engine
