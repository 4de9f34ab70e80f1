#include "engine/code/step.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/core/kernel.hpp"
#include "x86/plt.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::engine {
namespace {

bool is_register(const ZydisDecodedOperand& operand, ZydisRegister reg) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == reg;
}

bool is_based_on(const ZydisDecodedOperand& operand, ZydisRegister reg) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == reg;
}

bool goes_through_gs(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.segment == ZYDIS_REGISTER_GS &&
         operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN;
}

// The engine cannot run far transfers, transactions (which its cpuid hides from the program), or
// uses of %gs that cannot be rewritten.
bool is_unsupported(const Step& step) {
  const ZydisDecodedInstruction& info = step.info();
  if (info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return true;
  if (!step.instruction.is_known()) return step.uses_gs();
  constexpr std::uint8_t mov_to_segment = 0x8e;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_LGS: return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
      if ((info.opcode == mov_to_segment || info.opcode_map != ZYDIS_OPCODE_MAP_DEFAULT) &&
          is_register(step.instruction.operands()[0], ZYDIS_REGISTER_GS))
        return true;
      break;
    default: break;
  }
  return step.uses_gs() &&
         std::ranges::any_of(step.instruction.operands(), [](const auto& operand) {
           return goes_through_gs(operand) && operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
         });
}

bool is_mark(const Step& step) {
  constexpr std::array<std::uint8_t, 3> fs_addr32_nop{0x64, 0x67, 0x90};
  return std::ranges::equal(step.bytes(), fs_addr32_nop);
}

Step::Kind kind_of(const x86::Instruction& instruction) {
  switch (instruction.flow()) {
    case x86::Flow::branch: return Step::Kind::branch;
    case x86::Flow::jump: return Step::Kind::jump;
    case x86::Flow::call: return Step::Kind::call;
    case x86::Flow::ret: return Step::Kind::ret;
    case x86::Flow::next: break;
  }
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_SYSCALL) return Step::Kind::system_call;
  return instruction.info.mnemonic == ZYDIS_MNEMONIC_CPUID ? Step::Kind::cpuid : Step::Kind::plain;
}

bool sets_stack_pointer(const Step& step) {
  const ZydisDecodedInstruction& info = step.info();
  constexpr int rsp_number = 4;
  return info.mnemonic == ZYDIS_MNEMONIC_MOV &&
         (info.raw.modrm.reg == rsp_number ||
          (info.raw.modrm.rm == rsp_number && info.raw.modrm.mod == 3)) &&
         is_register(step.instruction.operands()[0], ZYDIS_REGISTER_RSP);
}

bool loads_stack_pointer(const Step& step) {
  if (!sets_stack_pointer(step)) return false;
  const ZydisDecodedOperand source = step.instruction.operands()[1];
  return !is_register(source, ZYDIS_REGISTER_RBP) && !is_based_on(source, ZYDIS_REGISTER_RSP);
}

}  // namespace

Move Step::move() const {
  Move move{address(), Move::Kind::jump, kind != Kind::ret, info().length};
  if (kind == Kind::jump || kind == Kind::call) move.direct = instruction.target().has_value();
  if (kind == Kind::call) move.kind = Move::Kind::call;
  if (kind == Kind::ret) {
    move.kind = Move::Kind::ret;
    move.popped = static_cast<std::uint16_t>(info().raw.imm[0].value.u);
  }
  return move;
}

std::uint64_t fingerprint_of(Steps steps, bool ignores_constants) {
  std::uint64_t hash = steps.back().stub_instructions;
  for (const Step& step : steps) {
    const bool has_constant = ignores_constants && step.kind == Step::Kind::plain &&
                              step.instruction.is_known() &&
                              x86::head_of(step.instruction, step.bytes());
    const std::size_t immediate = (step.info().raw.imm[0].size + step.info().raw.imm[1].size) / 8;
    for (const auto part :
         {step.skipped_bytes(),
          step.bytes().first(step.bytes().size() - (has_constant ? immediate : 0))})
      for (const std::uint8_t byte : part)
        hash = std::rotl((hash + byte + 1) * 0x9e37'79b9'7f4a'7c15, 23);
  }
  return hash;
}

bool Step::is_simple() const {
  return kind == Kind::plain && !is_flop && (info().attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0 &&
         !uses_gs() && !x86::value_probe_of(instruction) && !sets_stack_pointer(*this) &&
         !may_set_unusual_flags();
}

std::optional<std::uint32_t> Step::tag_loaded() const {
  constexpr std::uint8_t mov_to_ebx = 0xbb;
  if (bytes().front() != mov_to_ebx) return std::nullopt;
  return static_cast<std::uint32_t>(info().raw.imm[0].value.u);
}

bool Step::uses_gs() const {
  if (info().mnemonic == ZYDIS_MNEMONIC_RDGSBASE || info().mnemonic == ZYDIS_MNEMONIC_WRGSBASE)
    return true;
  return (info().attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) != 0 &&
         info().mnemonic != ZYDIS_MNEMONIC_NOP &&
         std::ranges::any_of(instruction.operands(), goes_through_gs);
}

bool Step::may_write_code() const {
  return std::ranges::any_of(instruction.operands(), [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 &&
           operand.mem.base != ZYDIS_REGISTER_RSP;
  });
}

// The bytes are copied first, so that what is decoded is what is translated and recorded, even
// while another thread rewrites it.
bool read_step(Address address, Address limit, Step& step) {
  const std::size_t size = std::min<Address>(limit - address, step.buffer.size());
  if (size == step.buffer.size())  // a copy of constant size is inlined
    std::memcpy(step.buffer.data(), pointer_to(address), step.buffer.size());
  else
    std::memcpy(step.buffer.data(), pointer_to(address), size);
  if (!x86::decode({step.buffer.data(), size}, address, step.instruction)) return false;
  step.kind = is_mark(step) ? Step::Kind::mark : kind_of(step.instruction);
  step.stub_instructions = 0;
  step.skipped = 0;
  step.is_flop = x86::is_flop(step.instruction);
  return !is_unsupported(step);
}

std::optional<Step> read_step(Address address, Address limit) {
  std::optional<Step> step(std::in_place);
  if (!read_step(address, limit, *step)) step.reset();
  return step;
}

void include_plt_stub(Step& step, Address limit) {
  const Address start = *step.instruction.target();
  const auto stub = x86::read_plt_stub({{pointer_to(start), limit - start}, start});
  if (!stub || !stub->only_jumps) return;
  step.stub_instructions = stub->instructions;
  step.stub_pointer = stub->slot;
}

// A coroutine switch is a short leaf function without a frame, which saves the stack pointer and
// loads another. That excludes longjmp, which saves none, the unwinder, which is no leaf, and
// functions with variable-length arrays, which need a frame.
bool switches_stacks(const Step& step, Address entry) {
  constexpr Address longest_switch = 512;
  if (step.address() - entry > longest_switch || !loads_stack_pointer(step)) return false;
  bool stores = false;
  for (Address at = entry; at < step.address();) {
    const std::optional<Step> earlier = read_step(at, step.address());
    if (!earlier || earlier->kind == Step::Kind::call) return false;
    const ZydisMnemonic mnemonic = earlier->info().mnemonic;
    const x86::Operands operands = earlier->instruction.operands();
    const bool moves =
        mnemonic == ZYDIS_MNEMONIC_MOV && is_register(operands[1], ZYDIS_REGISTER_RSP);
    if (moves && is_register(operands[0], ZYDIS_REGISTER_RBP)) return false;
    stores |=
        moves || (mnemonic == ZYDIS_MNEMONIC_LEA && is_based_on(operands[1], ZYDIS_REGISTER_RSP));
    at = earlier->end();
  }
  return stores;
}

}  // namespace eaves::engine
