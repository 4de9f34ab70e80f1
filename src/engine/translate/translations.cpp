#include "engine/translate/translations.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "engine/clients/memory_tracing/memory_tracer.hpp"
#include "engine/engine.hpp"
#include "engine/optimise/plan.hpp"
#include "engine/optimise/unit_emitter.hpp"
#include "engine/translate/baseline.hpp"

namespace eaves::engine {
namespace {

const std::uint8_t* baseline_code(Engine& engine, Routine& routine, Address address) {
  const BasicBlock* basic_block = engine.routines.basic_block_at(routine, address);
  return basic_block != nullptr ? basic_block->code : nullptr;
}

bool holds(Condition condition, std::uint64_t flags) {
  const auto flag = [&](int bit) { return (flags >> bit & 1) != 0; };
  const bool carry = flag(0);
  const bool parity = flag(2);
  const bool zero = flag(6);
  const bool sign = flag(7);
  const bool overflow = flag(11);
  const bool less = sign != overflow;
  const std::array conditions{overflow, carry,  zero, carry || zero,
                              sign,     parity, less, less || zero};
  return conditions[condition / 2] != (condition % 2 != 0);
}

// Where there is no optimised code, the next thread to take the link looks up the baseline code.
void aim(Link& link) {
  if (link.adopts()) return;
  const std::uint8_t* code = link.context->optimised_code(link.target);
  link.code = code;
  for (const Link::Shortcut& shortcut : link.shortcuts)
    shortcut.jump.aim(code != nullptr ? word(code) : shortcut.stub);
}

void aim_incoming(Context& context) {
  for (Link* link = context.incoming; link != nullptr; link = link->next_incoming) aim(*link);
}

// Calls `before` just before it emits anything.
template <typename Before>
const std::uint8_t* translate(Engine& engine, Routine& routine, Address address, Before before) {
  const Steps steps =
      engine.routines.read_basic_block(routine, address, Routines::Reading::skimmed);
  if (steps.empty()) return nullptr;
  BasicBlock* basic_block = routine.basic_block_at(address);
  if (basic_block == nullptr) basic_block = engine.routines.add_basic_block(routine, steps);
  if (basic_block == nullptr || basic_block->range.end != steps.back().end()) {
    retire(engine, routine);
    return nullptr;
  }
  before();
  translate_block(engine, routine, *basic_block, steps);
  return basic_block->code;
}

// Optimising is worth it once baseline code has cost as much as it will. That is a fixed probe
// value and some more for each edge, doubled each time, since a context that keeps changing may go
// on so.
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

}  // namespace

const std::uint8_t* code_for(Engine& engine, Context& context, Address address) {
  if (const std::uint8_t* code = context.optimised_code(address)) return code;
  if (const std::uint8_t* code = baseline_code(engine, *context.routine, address)) return code;
  return translate(engine, *context.routine, address, [] {});
}

bool connect_edge(Engine& engine, Routine& routine, Exit& edge) {
  if (routine.retired) return false;
  if (edge.is_connected) return true;
  const std::uint8_t* next = baseline_code(engine, routine, edge.target);
  Address start = 0;
  const auto emit = [&] { start = emit_edge(engine, routine, edge, next); };
  if (next != nullptr)
    emit();
  else
    next = translate(engine, routine, edge.target, emit);
  if (next == nullptr) return false;
  edge.resume = word(next);
  edge.is_connected = true;
  if (edge.jump.end != 0) edge.jump.aim(start);
  return true;
}

std::uint32_t edge_taken(Engine& engine, Routine& routine, Exit& fork, std::uint64_t flags) {
  const std::uint32_t way = holds(fork.condition, flags) ? 1 : 0;
  if (fork.slot != 0) return fork.slot + way;

  const BranchPatchSite branch_site = begin_fork(engine, routine, fork, way != 0);
  Exit& first = engine.cache.exit(fork.slot + way);
  if (!connect_edge(engine, routine, first)) emit_unconnected_edge(engine, routine, first);
  branch_site.become_branch(fork.condition ^ way, engine.cache.exit(fork.slot + 1 - way).resume);
  if (branch_site.start != fork.resume) BranchPatchSite{fork.resume}.jump().aim(branch_site.start);
  return fork.slot + way;
}

void optimise(Engine& engine, Thread& thread, Context& context) {
  if (context.heat < context.hot_at) return;
  const std::uint64_t threshold = engine.settings.hot_threshold;
  if (const std::uint64_t needed = heat_to_repay(context, threshold); context.heat < needed) {
    context.hot_at = static_cast<std::uint32_t>(std::min<std::uint64_t>(needed, UINT32_MAX));
    return;
  }
  std::optional<Plan> plan;
  if (threshold != 0 && !context.routine->retired) plan = make_plan(engine, thread, context);
  if (!plan || most_bytes_for(*plan) > engine.cache.room() / 2 ||
      (context.routine->changeable && !engine.write_protection.protect(context, *plan)))
    return postpone(context, std::uint64_t{2} * context.hot_at);

  const std::uint32_t generation = context.unit != nullptr ? context.unit->generation + 1 : 0;
  postpone(context, threshold);
  if (context.unit != nullptr) context.unit->forget_all_but_fragment();
  context.unit = &engine.units.emplace_back();
  context.unit->generation = generation;
  emit_unit(engine, context, *plan, *context.unit);
  context.optimised = true;
  aim_incoming(context);
  for (const Block& block : plan->blocks)
    for (const Edge& edge : block.edges)
      if (edge.link != nullptr && edge.link->context->optimised) aim(*edge.link);
}

void deoptimise(Context& context) {
  context.optimised = false;
  aim_incoming(context);
}

void retire(Engine& engine, Routine& routine) {
  if (routine.retired.exchange(true)) return;
  engine.routines.forget(routine);
  if (engine.watch != nullptr) engine.watch->code().retire(routine);
  for (Context* context = routine.contexts; context != nullptr; context = context->next_of_routine)
    deoptimise(*context);
  for (auto& [address, basic_block] : routine.basic_blocks) basic_block->snapshot = {};
}

void retire_code_in(Engine& engine, Range range) {
  for (Routine* routine : engine.routines.take_overlapping(range)) retire(engine, *routine);
}

void discard_translations(Engine& engine) {
  engine.routines.for_each([&](Routine& routine) {
    if (routine.changeable) retire(engine, routine);  // or it could change unseen
    for (auto& [address, basic_block] : routine.basic_blocks) basic_block->code = nullptr;
    routine.baseline.prepaid.clear();
    for (Context* context = routine.contexts; context != nullptr;
         context = context->next_of_routine) {
      for (Link* link = context->incoming; link != nullptr; link = link->next_incoming)
        link->shortcuts.clear();
      deoptimise(*context);
      context->unit = nullptr;
    }
  });
  engine.units.clear();
  if (engine.watch != nullptr) engine.watch->code().discard();
  engine.cache.empty();
}

}  // namespace eaves::engine
