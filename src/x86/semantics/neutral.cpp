#include "x86/semantics/neutral.hpp"

#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

void add_register(isa::Registers& registers, ZydisRegister part) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  const ZydisRegisterClass kind = ZydisRegisterGetClass(whole);
  if (kind == ZYDIS_REGCLASS_GPR64) registers.general.set(whole - ZYDIS_REGISTER_RAX);
  if (kind == ZYDIS_REGCLASS_ZMM) registers.vector.set(whole - ZYDIS_REGISTER_ZMM0);
}

}  // namespace

isa::Instruction to_neutral(const Instruction& instruction) {
  using Base = isa::MemoryOperand::Base;
  const ZydisMnemonic mnemonic = instruction.info.mnemonic;
  isa::Instruction result{
      .kind = work_of(instruction).kind,
      .is_integer_division = mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV};
  if (mnemonic == ZYDIS_MNEMONIC_NOP) return result;  // its operands are only padding
  const Operands operands = instruction.operands();
  for (const ZydisDecodedOperand& operand : operands) {
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      if (writes) add_register(result.writes, operand.reg.value);
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0)
        add_register(result.reads, operand.reg.value);
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    add_register(result.reads, operand.mem.base);
    add_register(result.reads, operand.mem.index);
    if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
        operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
      continue;
    const Base base = operand.mem.base == ZYDIS_REGISTER_RSP   ? Base::stack_pointer
                      : operand.mem.base == ZYDIS_REGISTER_RBP ? Base::frame_pointer
                                                               : Base::other;
    result.memory = {base, operand.mem.index != ZYDIS_REGISTER_NONE, writes,
                     operand.mem.disp.value};
  }
  // A prologue sets rbp from rsp, and an epilogue restores it by a pop or a leave, which read rsp.
  constexpr std::size_t rsp = 4;
  constexpr std::size_t rbp = 5;
  const bool makes_frame =
      result.reads.general[rsp] && !result.memory && mnemonic != ZYDIS_MNEMONIC_LEA;
  result.clobbers_frame_pointer = result.writes.general[rbp] && !makes_frame;
  return result;
}

}  // namespace eaves::x86
