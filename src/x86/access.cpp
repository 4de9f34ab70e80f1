#include "x86/access.hpp"

#include <algorithm>

#include "x86/bytes.hpp"

namespace eaves::x86 {
namespace {

using Form = Access::Form;

bool is_streaming(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_VMOVNTPS: return true;
    default: return false;
  }
}

Form form_of(const Instruction& instruction, const ZydisDecodedOperand& operand,
             const ValueProbe& probe, const Rate& rate) {
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) return Form::gather;
  if (is_streaming(instruction.info.mnemonic)) return Form::streaming;
  if (rate.per_value == 0) return Form::plain;
  switch (probe.kind) {
    case ValueProbe::Kind::opmask:
    case ValueProbe::Kind::sign_bits: return Form::masked;
    // A string is compared until it differs, which rcx does not tell beforehand.
    case ValueProbe::Kind::repeats:
      return (instruction.info.attributes & ZYDIS_ATTRIB_ACCEPTS_REPE) != 0 ? Form::plain
                                                                            : Form::repeated;
    default: return Form::plain;
  }
}

}  // namespace

std::vector<Access> accesses_of(const Instruction& instruction, const Operands& operands,
                                const ValueProbe& probe) {
  constexpr unsigned smallest_vector = 16;
  constexpr unsigned widest_element = 8;
  constexpr unsigned tile_row_bytes = 64;
  const MemoryUse memory_use = memory_use_of(instruction, operands, probe);
  std::vector<Access> accesses;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    const Rate& rate = writes ? memory_use.written : memory_use.read;
    if ((!reads && !writes) || rate.per_execution + rate.per_value == 0) continue;

    const bool is_tile = probe.kind == ValueProbe::Kind::tile_bytes;
    const unsigned bytes = is_tile ? tile_row_bytes : std::max(operand.size / 8, 1);
    const unsigned element =
        bytes < smallest_vector ? bytes : std::clamp(operand.element_size / 8U, 1U, widest_element);
    Access access{.operand = operand.mem,
                  .bytes = static_cast<std::uint16_t>(bytes),
                  .element_bytes = static_cast<std::uint8_t>(element),
                  .form = form_of(instruction, operand, probe, rate),
                  .reads = reads,
                  .writes = writes,
                  .pushes_or_pops = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                                    operand.mem.segment == ZYDIS_REGISTER_SS};
    if (access.pushes_or_pops && writes) access.operand.disp.value = -std::int64_t{bytes};
    if (is_tile) access.operand.index = ZYDIS_REGISTER_NONE;  // it is the distance between rows
    accesses.insert(reads ? accesses.begin() : accesses.end(), access);
  }
  return accesses;
}

}  // namespace eaves::x86
