// Finds the dead flags, dead registers and induction variables that make a block cheap to count.
//
// A value is taken for dead only just before an instruction that overwrites it and cannot fault, so
// no signal handler can see it changed. Those instructions are listed here, because Zydis also
// reports an operand as written where the processor may leave it alone.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "engine/cache/emitter.hpp"
#include "engine/optimise/plan.hpp"

namespace eaves::engine {
namespace {

bool touches_memory(const x86::Operands& operands) {
  return std::ranges::any_of(operands, [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN;
  });
}

// Whether the instruction overwrites all the flags that `inc` changes. The carry flag may stay
// live.
bool overwrites_flags(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_KORTESTB:
    case ZYDIS_MNEMONIC_KORTESTD:
    case ZYDIS_MNEMONIC_KORTESTQ:
    case ZYDIS_MNEMONIC_KORTESTW:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_XOR: return true;
    default: return false;
  }
}

std::optional<Register> overwritten_register(ZydisMnemonic mnemonic,
                                             const x86::Operands& operands) {
  if (mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_LEA &&
      mnemonic != ZYDIS_MNEMONIC_MOVZX && mnemonic != ZYDIS_MNEMONIC_MOVSX &&
      mnemonic != ZYDIS_MNEMONIC_MOVSXD)
    return std::nullopt;
  const RegisterSet written = registers_of(operands[0]);
  const RegisterSet read = registers_of(operands[1]);
  const bool from_special = operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && read == 0;
  if (operands[0].size < 32 || (written & ~read & ~only(rsp)) == 0 || from_special)
    return std::nullopt;
  return static_cast<Register>(std::countr_zero(written));
}

InsertionPoint insertion_at(const Step& step, const x86::Operands& operands, std::size_t index) {
  // An instruction that has to be rewritten would need a site of its own.
  if (touches_memory(operands) || (step.info().attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0 ||
      step.kind != Step::Kind::plain)
    return {};
  if (overwrites_flags(step.info().mnemonic)) return {InsertionPoint::Kind::dead_flags, rax, index};
  if (const auto reg = overwritten_register(step.info().mnemonic, operands))
    return {InsertionPoint::Kind::dead_register, *reg, index};
  return {};
}

RegisterSet changed_by(const x86::Operands& operands) {
  RegisterSet changed = 0;
  for (const ZydisDecodedOperand& operand : operands) {
    // Hidden operands include the pointers of a string instruction.
    const bool is_hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (is_hidden || (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0))
      changed |= registers_of(operand);
  }
  return changed;
}

// What the step adds to its first operand, if that is a constant; otherwise 0.
std::int64_t addend_of(const Step& step, const x86::Operands& operands) {
  const auto constant = [&] {
    return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? operands[1].imm.value.s : 0;
  };
  switch (step.info().mnemonic) {
    case ZYDIS_MNEMONIC_INC: return 1;
    case ZYDIS_MNEMONIC_DEC: return -1;
    case ZYDIS_MNEMONIC_ADD: return constant();
    case ZYDIS_MNEMONIC_SUB: return -constant();
    default: return 0;
  }
}

std::optional<Induction> induction_at(const Step& step, const x86::Operands& operands,
                                      std::size_t index) {
  constexpr std::int64_t largest_addend = 4096;  // so that a counter holds 2^51 turns
  const std::int64_t addend = addend_of(step, operands);
  if (addend == 0 || std::abs(addend) > largest_addend ||
      operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER || operands[0].size != 64 ||
      operands[0].reg.value == ZYDIS_REGISTER_RSP)
    return std::nullopt;
  return Induction{static_cast<Register>(std::countr_zero(registers_of(operands[0]))),
                   static_cast<std::int32_t>(addend), index};
}

// Whether the step overwrites all the flags that `popcnt` and `add` change.
bool overwrites_all_flags(const Step& step, const x86::Operands& operands) {
  switch (step.info().mnemonic) {
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_SBB: return false;
    default: return insertion_at(step, operands, 0).kind == InsertionPoint::Kind::dead_flags;
  }
}

// Finds a step before which the group's lanes can be counted by `popcnt`.
void place_popcount(const Block& block, const std::vector<std::size_t>& dead_flags,
                    ValueProbeGroup& group, std::uint8_t& saved_masks) {
  if (!group.probe.is_vector_mask()) return;
  const std::size_t first = group.steps.front();
  const auto later = std::ranges::upper_bound(dead_flags, first);
  if (later != dead_flags.end() && block.keeps_mask(group.probe, first, *later)) {
    group.popcount = {*later};
  } else if (later != dead_flags.begin() && block.keeps_mask(group.probe, later[-1], first)) {
    group.popcount = {later[-1]};
  } else if (later != dead_flags.end() && group.probe.kind == x86::ValueProbe::Kind::opmask &&
             saved_masks < Thread::mask_slots) {
    group.popcount = {*later, saved_masks++};
  }
}

void analyse_block(Block& block) {
  std::vector<std::size_t> open_groups;
  std::vector<std::size_t> dead_flags;
  for (std::size_t index = 0; index < block.steps.size(); ++index) {
    const Step& step = block.steps[index];
    const x86::Operands operands = step.instruction.operands();
    block.used |= registers_of(operands);
    const RegisterSet changed = changed_by(operands);
    std::erase_if(block.inductions,
                  [&](const Induction& earlier) { return (changed & only(earlier.reg)) != 0; });
    if (const auto induction = induction_at(step, operands, index);
        induction && (changed & block.changed) == 0)
      block.inductions.push_back(*induction);
    block.changed |= changed;
    if (block.insertion.kind != InsertionPoint::Kind::dead_flags)
      if (const InsertionPoint insertion = insertion_at(step, operands, index);
          insertion.kind != InsertionPoint::Kind::none)
        block.insertion = insertion;
    if (overwrites_all_flags(step, operands)) dead_flags.push_back(index);

    if (const x86::ValueProbe probe = x86::value_probe_of(step.instruction)) {
      auto group = std::ranges::find(open_groups, probe,
                                     [&](std::size_t i) { return block.value_probes[i].probe; });
      if (group == open_groups.end()) {
        group = open_groups.insert(group, block.value_probes.size());
        block.value_probes.push_back({probe});
      }
      block.value_probes[*group].steps.push_back(index);
    }
    std::erase_if(open_groups, [&](std::size_t i) {
      return x86::may_change(step.instruction, block.value_probes[i].probe);
    });
  }
  std::uint8_t saved_masks = 0;
  for (ValueProbeGroup& group : block.value_probes)
    place_popcount(block, dead_flags, group, saved_masks);
}

}  // namespace

void analyse_blocks(Plan& plan) {
  for (Block& block : plan.blocks) analyse_block(block);
}

}  // namespace eaves::engine
