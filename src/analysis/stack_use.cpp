#include "analysis/stack_use.hpp"

#include <algorithm>
#include <set>

#include "base/ratio.hpp"

namespace eaves::analysis {

// With registers to spare, the stack holds an array, or a variable whose address is taken.
bool StackUse::spills() const {
  return (general_registers >= 14 || vector_registers >= 15) &&
         ratio(slot_accesses, instructions) >= 0.2 && ratio(slot_stores, instructions) >= 0.05;
}

// The compiler's options are in the DWARF only with -g, and only by gcc's choice. But the code
// shows them: every variable lives in the frame, while half of the registers stay empty.
bool StackUse::is_unoptimised() const {
  return ratio(slot_accesses, instructions) >= 0.2 && ratio(frame_reloads, instructions) >= 0.05 &&
         ratio(high_registers, instructions) <= 0.02;
}

StackUse stack_use_of(const Listing& listing) {
  using Base = isa::MemoryOperand::Base;
  const bool has_frame = std::ranges::none_of(listing, &isa::Instruction::clobbers_frame_pointer);
  const auto is_in_frame = [&](const isa::MemoryOperand& memory) {
    return has_frame && memory.base == Base::frame_pointer && memory.displacement < 0 &&
           !memory.is_indexed;
  };
  std::set<std::int64_t> stored;
  for (const HotInstruction& each : listing) {
    if (each.memory && each.memory->is_written && is_in_frame(*each.memory))
      stored.insert(each.memory->displacement);
  }

  StackUse use;
  isa::Registers all;
  for (const HotInstruction& each : listing) {
    isa::Registers used = each.reads;
    all |= used |= each.writes;
    use.instructions += each.executions;
    if ((used.general >> 12).any() || (used.vector >> 8).any())
      use.high_registers += each.executions;
    if (!each.memory || each.memory->is_indexed) continue;
    const isa::MemoryOperand& memory = *each.memory;
    if (memory.base != Base::stack_pointer && !is_in_frame(memory)) continue;
    use.slot_accesses += each.executions;
    if (memory.is_written)
      use.slot_stores += each.executions;
    else if (is_in_frame(memory) && stored.contains(memory.displacement))
      use.frame_reloads += each.executions;
  }
  use.general_registers = static_cast<int>(all.general.count());
  use.vector_registers = static_cast<int>(all.vector.count());
  return use;
}

}  // namespace eaves::analysis
