#include "experiment/copy.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace eaves::experiment {
namespace {

using Assembler = Xbyak::CodeGenerator;
using Xbyak::util::ptr;
using Xbyak::util::rsp;

// An integer division takes longer the more bits its quotient has. This gives it twenty.
constexpr std::uint32_t dividend_bits = 0x3fff'ffff;

// Whether the instruction computes on registers and one memory operand, and does nothing else.
bool is_harmless(const Operation& operation) {
  constexpr std::array others{
      ZYDIS_CATEGORY_SYSCALL,    ZYDIS_CATEGORY_SYSRET,   ZYDIS_CATEGORY_SYSTEM,
      ZYDIS_CATEGORY_INTERRUPT,  ZYDIS_CATEGORY_IO,       ZYDIS_CATEGORY_XSAVE,
      ZYDIS_CATEGORY_XSAVEOPT,   ZYDIS_CATEGORY_SEGOP,    ZYDIS_CATEGORY_RDWRFSGS,
      ZYDIS_CATEGORY_FLAGOP,     ZYDIS_CATEGORY_PKU,      ZYDIS_CATEGORY_WAITPKG,
      ZYDIS_CATEGORY_CLFLUSHOPT, ZYDIS_CATEGORY_AMX_TILE, ZYDIS_CATEGORY_CLZERO};
  constexpr std::array changes_state{ZYDIS_MNEMONIC_LDMXCSR, ZYDIS_MNEMONIC_VLDMXCSR,
                                     ZYDIS_MNEMONIC_CLFLUSH, ZYDIS_MNEMONIC_CPUID,
                                     ZYDIS_MNEMONIC_FXSAVE,  ZYDIS_MNEMONIC_FXRSTOR};
  const auto is_beyond_copy = [](const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
      return ZydisRegisterGetClass(operand.reg.value) == ZYDIS_REGCLASS_SEGMENT;
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  };
  return std::ranges::count(others, operation.instruction.info.meta.category) == 0 &&
         std::ranges::count(changes_state, operation.mnemonic()) == 0 &&
         std::ranges::none_of(operation.operands, is_beyond_copy);
}

// A non-temporal store would go to DRAM, whose time is no part of the core's.
ZydisMnemonic cached_form_of(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVNTI: return ZYDIS_MNEMONIC_MOV;
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTPS: return ZYDIS_MNEMONIC_MOVAPS;
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_VMOVNTPS: return ZYDIS_MNEMONIC_VMOVAPS;
    default: return mnemonic;
  }
}

// The stack pointer stays where it is, since moving it costs a real push or pop nothing either.
Step stack_access(int number, bool pushes, OperationPool& pool) {
  const Xbyak::Reg64 value(number);
  return {.operation = &pool.assembled([&](Assembler& a) {
            pushes ? a.mov(ptr[rsp - sizeof(Address)], value) : a.mov(value, ptr[rsp]);
          }),
          .stack_step = static_cast<std::int8_t>(pushes ? -8 : 8)};
}

// The divisor is a constant, because the copy's own values would be zero.
Copy integer_division(const Operation& division, OperationPool& pool) {
  const int bits = division.operands[0].size;
  if (bits < 32) return {};
  const Xbyak::Address divisor = Xbyak::AddressFrame(bits)[rsp];
  const bool is_signed = division.mnemonic() == ZYDIS_MNEMONIC_IDIV;
  return {{&pool.assembled([&](Assembler& a) { a.or_(a.rax.changeBit(bits), dividend_bits); })},
          {.operation =
               &pool.assembled([&](Assembler& a) { is_signed ? a.idiv(divisor) : a.div(divisor); }),
           .constant = Step::Constant::divisor}};
}

// Clears the indices of a gather or scatter, in a way that still waits for them.
Step clear_indices(const Operation& gather, OperationPool& pool) {
  const int index = number_of(gather.operands[gather.memory].mem.index) - first_vector;
  const bool is_evex = gather.instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const Xbyak::Xmm indices(index);
  return {.operation = &pool.assembled([&](Assembler& a) {
            is_evex ? a.vpandd(indices, indices, ptr[rsp]) : a.vpand(indices, indices, ptr[rsp]);
          }),
          .constant = Step::Constant::zeros};
}

// The steps that stand for one instruction. The last of them does its work.
Copy steps_for(const profile::Disassembly& row, OperationPool& pool) {
  const std::optional<x86::Instruction> decoded = x86::decode(row.bytes, row.offset);
  if (!decoded || decoded->info.mnemonic == ZYDIS_MNEMONIC_INVALID)
    fail("cannot decode {}", row.text);
  const bool has_condition = decoded->flow() == x86::Flow::branch &&
                             (decoded->info.opcode & 0xf0) != 0xe0;  // unlike loop and jrcxz
  if (decoded->flow() != x86::Flow::next && !has_condition)
    return {{&pool.decoded(std::array<std::uint8_t, 2>{0xeb, 0})}};
  if (decoded->info.meta.isa_ext == ZYDIS_ISA_EXT_X87) fail("x87 is slow on some values");

  const Operation& operation = pool.decoded(row.bytes, row.offset);
  const ZydisDecodedOperand& first = operation.operands[0];
  switch (const ZydisMnemonic mnemonic = operation.mnemonic()) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP: {
      const int number = first.type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(first.reg.value) : 0;
      return {stack_access(std::max(number, 0), mnemonic == ZYDIS_MNEMONIC_PUSH, pool)};
    }
    case ZYDIS_MNEMONIC_LEAVE:
      return {{&pool.assembled([](Assembler& a) { a.mov(rsp, a.rbp); })},
              stack_access(Xbyak::Operand::RBP, false, pool)};
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV: return integer_division(operation, pool);
    default: break;
  }
  if (!is_harmless(operation)) return {};
  if (const ZydisMnemonic cached = cached_form_of(operation.mnemonic());
      cached != operation.mnemonic())
    return {{&pool.renamed(operation, cached)}};
  if (operation.memory >= 0 &&
      operation.operands[operation.memory].mem.type == ZYDIS_MEMOP_TYPE_VSIB)
    return {clear_indices(operation, pool), {&operation}};
  return {{&operation}};
}

}  // namespace

Copy copy_of(const Path& path, OperationPool& pool) {
  std::map<const profile::Disassembly*, Copy> known;
  Copy copy;
  Visit pending{};  // the marks of visits that left no step go to the next one
  for (const Visit& visit : path) {
    const auto [steps, is_new] = known.try_emplace(visit.instruction);
    if (is_new) steps->second = steps_for(*visit.instruction, pool);
    pending.starts_iteration |= visit.starts_iteration;
    pending.follows_gap |= visit.follows_gap;
    if (steps->second.empty()) continue;
    const auto first = copy.insert(copy.end(), steps->second.begin(), steps->second.end());
    first->starts_iteration = std::exchange(pending.starts_iteration, false);
    first->follows_gap = std::exchange(pending.follows_gap, false);
    copy.back().source = visit.instruction;
    copy.back().jumps = visit.jumps;
  }
  if (copy.empty()) fail("the path has nothing to copy");
  return copy;
}

}  // namespace eaves::experiment
