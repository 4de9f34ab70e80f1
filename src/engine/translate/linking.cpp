#include "engine/translate/linking.hpp"

#include <array>

#include "engine/translate/baseline.hpp"
#include "engine/translate/invalidation.hpp"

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

// Calls `before` once the basic block is known to be valid, just before its code is emitted.
template <typename Before>
const std::uint8_t* translate(Engine& engine, Routine& routine, Address address, Before before) {
  const Steps steps =
      engine.routines.read_basic_block(routine, address, Routines::Reading::skimmed);
  if (steps.empty()) return nullptr;
  BasicBlock* basic_block = routine.basic_block_at(address);
  if (basic_block == nullptr) basic_block = engine.routines.add_basic_block(routine, steps);
  if (basic_block == nullptr || basic_block->range.end != steps.back().end() ||
      (routine.revivals != 0 && !engine.routines.renew(*basic_block, steps))) {
    retire(engine, routine);
    return nullptr;
  }
  before();
  translate_block(engine, routine, *basic_block, steps);
  return basic_block->code;
}

}  // namespace

const std::uint8_t* baseline_code_for(Engine& engine, Routine& routine, Address address) {
  const std::uint8_t* code = baseline_code(engine, routine, address);
  return code != nullptr ? code : translate(engine, routine, address, [] {});
}

bool connect_edge(Engine& engine, Routine& routine, Exit& exit) {
  Exit::Edge& edge = *exit.as<Exit::Edge>();
  if (routine.retired) return false;
  if (edge.target_code != nullptr) return true;
  const std::uint8_t* next = baseline_code(engine, routine, exit.target);
  Address start = 0;
  const auto emit = [&] { start = emit_edge(engine, routine, exit, next); };
  if (next != nullptr)
    emit();
  else
    next = translate(engine, routine, exit.target, emit);
  if (next == nullptr) return false;
  edge.target_code = next;
  if (edge.jump_end != 0) PatchSite{edge.jump_end}.aim(start);
  return true;
}

std::uint32_t edge_taken(Engine& engine, Routine& routine, Exit& exit, std::uint64_t flags) {
  const Exit::Branch& branch = *exit.as<Exit::Branch>();
  const std::uint32_t taken = holds(branch.condition, flags) ? 1 : 0;
  if (branch.fall_through_exit != 0) return branch.fall_through_exit + taken;

  const BranchPatchSite site = begin_branch(engine, routine, exit, taken != 0);
  Exit& first = engine.cache.exit(branch.fall_through_exit + taken);
  if (!connect_edge(engine, routine, first)) emit_unconnected_edge(engine, routine, first);
  const Exit& other = engine.cache.exit(branch.fall_through_exit + 1 - taken);
  site.become_branch(branch.condition ^ taken, other.as<Exit::Edge>()->stub);
  if (site.start != branch.site.start) branch.site.jump().aim(site.start);
  return branch.fall_through_exit + taken;
}

}  // namespace eaves::engine
