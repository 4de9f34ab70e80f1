#include "engine/translate/tiers.hpp"

#include <limits>

#include "engine/optimise/plan.hpp"
#include "engine/optimise/unit_emitter.hpp"
#include "engine/translate/invalidation.hpp"
#include "engine/translate/linking.hpp"

namespace eaves::engine {
namespace {

// Optimising pays once baseline code has cost as much as optimising will: a fixed amount, plus some
// for each edge. The bar rises with each generation, as a context that has changed may do so again.
std::uint64_t heat_to_repay(const Context& context, std::uint64_t threshold) {
  constexpr std::uint64_t edges_per_threshold = 24;
  constexpr std::uint32_t most_doublings = 16;
  const auto pages = std::ranges::count_if(std::span(context.pages, context.routine->page_capacity),
                                           [](Counter page) { return page != 0; });
  const std::uint64_t edges = context.outgoing_count + pages * format::slots_per_page / 2;
  const std::uint32_t doublings = context.unit != nullptr ? context.unit->generation + 1 : 0;
  return (threshold << std::min(doublings, most_doublings)) +
         threshold * (edges / edges_per_threshold) * (doublings + 1);
}

void postpone(Context& context, std::uint64_t heat) {
  context.heat = 0;
  context.hot_at = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(heat, std::numeric_limits<std::uint32_t>::max()));
}

// Compilers put trampolines on the stack, which cannot be write-protected: the kernel writes to it.
bool is_trampoline(const Plan& plan) {
  const Block& first = plan.blocks.front();
  return plan.blocks.size() == 1 && first.is_indirect() &&
         first.steps.back().kind == Step::Kind::jump;
}

// Code in writable memory can be optimised only while that is write-protected.
bool protect_code(Engine& engine, Context& context, const Plan& plan) {
  if (is_trampoline(plan)) return false;
  for (const Block& block : plan.blocks) {
    const BasicBlock& code = *context.routine->basic_block_at(block.address());
    if (code.snapshot.empty()) continue;
    for (Address page = align_down(code.range.begin); page < code.range.end; page += page_bytes)
      if (engine.heap.holds(page) || !engine.write_protection.protect_page(context, page))
        return false;
    if (code.is_stale()) {
      retire(engine, *context.routine);
      return false;
    }
  }
  return true;
}

}  // namespace

const std::uint8_t* code_for(Engine& engine, Context& context, Address address) {
  const std::uint8_t* code = optimised_code(context, address);
  return code != nullptr ? code : baseline_code_for(engine, *context.routine, address);
}

void optimise_if_hot(Engine& engine, Thread& thread, Context& context) {
  if (context.heat < context.hot_at) return;
  const std::uint64_t threshold = engine.settings.hot_threshold;
  if (const std::uint64_t needed = heat_to_repay(context, threshold); context.heat < needed) {
    context.hot_at = static_cast<std::uint32_t>(std::min<std::uint64_t>(needed, UINT32_MAX));
    return;
  }
  std::optional<Plan> plan;
  if (threshold != 0 && !context.routine->retired) plan = make_plan(engine, thread, context);
  if (!plan || most_bytes_for(*plan) > engine.cache.room() / 2 ||
      (context.routine->changeable && !protect_code(engine, context, *plan)))
    return postpone(context, std::uint64_t{2} * context.hot_at);

  const std::uint32_t generation = context.unit != nullptr ? context.unit->generation + 1 : 0;
  postpone(context, threshold);
  if (context.unit != nullptr) context.unit->forget_all_but_fragment();
  context.unit = &engine.units.emplace_back();
  context.unit->generation = generation;
  emit_unit(engine, context, *plan, *context.unit);
  set_optimised(context, true);
  for (const Block& block : plan->blocks)
    for (const Edge& edge : block.edges)
      if (edge.link != nullptr && edge.link->context->optimised) aim(*edge.link);
}

}  // namespace eaves::engine
