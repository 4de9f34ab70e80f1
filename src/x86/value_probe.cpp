#include "x86/value_probe.hpp"

#include <algorithm>
#include <span>

#include "x86/lanes.hpp"

namespace eaves::x86 {
namespace {

using Kind = ValueProbe::Kind;

std::uint8_t number_of(const ZydisDecodedOperand& operand) {
  return static_cast<std::uint8_t>(ZydisRegisterGetId(operand.reg.value));
}

ValueProbe opmask(const Instruction& instruction) {
  const std::uint8_t mask = instruction.info.raw.evex.aaa;
  if (mask == 0 || is_sparse_prefetch(instruction)) return {};  // k0 means "no mask" here
  const unsigned lanes = lanes_of(instruction, instruction.operands());
  return {.kind = Kind::opmask, .reg = mask, .lanes = static_cast<std::uint8_t>(lanes)};
}

ValueProbe sign_bits(const ZydisDecodedOperand& mask, unsigned lanes, unsigned lane_bytes) {
  return {.kind = Kind::sign_bits,
          .reg = number_of(mask),
          .lanes = static_cast<std::uint8_t>(lanes),
          .lane_bytes = static_cast<std::uint8_t>(lane_bytes)};
}

ValueProbe masked_move(const Instruction& instruction, unsigned lane_bytes) {
  const Operands operands = instruction.operands();
  return sign_bits(operands[1], vector_bits(instruction, operands) / 8 / lane_bytes, lane_bytes);
}

ValueProbe avx2_gather(const Instruction& instruction) {
  const Operands operands = instruction.operands();
  return sign_bits(operands[2], lanes_of(instruction, operands), operands[1].size / 8);
}

// Either prefix repeats any string instruction, also where the manuals name only one of them.
ValueProbe repeats(const ZydisDecodedInstruction& info) {
  constexpr std::uint8_t repne = 0xf2;
  constexpr std::uint8_t rep = 0xf3;
  const bool repeated = std::ranges::any_of(
      std::span(info.raw.prefixes, info.raw.prefix_count),
      [](const auto& prefix) { return prefix.value == rep || prefix.value == repne; });
  if (!repeated) return {};
  return {.kind = Kind::repeats, .lane_bytes = static_cast<std::uint8_t>(info.address_width / 8)};
}

ValueProbe tile_products(const Operands& operands) {
  return {
      .kind = Kind::tile_products, .reg = number_of(operands[0]), .source = number_of(operands[1])};
}

// The decoder names only one register of the pair that vp2intersect writes.
bool writes_register(const Instruction& instruction, const ZydisDecodedOperand& operand,
                     const ValueProbe& probe) {
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) return false;
  const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
  if (probe.kind == Kind::sign_bits)
    return number_of(operand) == probe.reg &&
           (kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM || kind == ZYDIS_REGCLASS_ZMM);
  const ZydisMnemonic mnemonic = instruction.info.mnemonic;
  const bool writes_pair =
      mnemonic == ZYDIS_MNEMONIC_VP2INTERSECTD || mnemonic == ZYDIS_MNEMONIC_VP2INTERSECTQ;
  return kind == ZYDIS_REGCLASS_MASK &&
         (writes_pair ? number_of(operand) / 2 == probe.reg / 2 : number_of(operand) == probe.reg);
}

// These write vector or mask registers that are none of their operands.
bool writes_unnamed_registers(const ZydisDecodedInstruction& info) {
  return info.mnemonic == ZYDIS_MNEMONIC_VZEROALL || info.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ||
         info.mnemonic == ZYDIS_MNEMONIC_FXRSTOR || info.mnemonic == ZYDIS_MNEMONIC_FXRSTOR64 ||
         info.meta.category == ZYDIS_CATEGORY_XSAVE ||
         info.meta.category == ZYDIS_CATEGORY_KEYLOCKER ||
         info.meta.category == ZYDIS_CATEGORY_KEYLOCKER_WIDE;
}

}  // namespace

bool may_change(const Instruction& instruction, const ValueProbe& probe) {
  if (!probe.is_vector_mask() || !instruction.is_known() ||
      writes_unnamed_registers(instruction.info))
    return true;
  return std::ranges::any_of(instruction.operands(), [&](const ZydisDecodedOperand& operand) {
    // A gather or a scatter clears its mask.
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           writes_register(instruction, operand, probe);
  });
}

ValueProbe value_probe_of(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (!instruction.is_known()) return {};
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) return opmask(instruction);

  switch (info.meta.category) {
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_IOSTRINGOP: return repeats(info);
    case ZYDIS_CATEGORY_AVX2GATHER: return avx2_gather(instruction);
    default: break;
  }

  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU: return masked_move(instruction, 1);
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD: return masked_move(instruction, 4);
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ: return masked_move(instruction, 8);
    case ZYDIS_MNEMONIC_MASKMOVQ:
      return {.kind = Kind::mmx_sign_bits,
              .reg = number_of(instruction.operands()[1]),
              .lanes = 8,
              .lane_bytes = 1};
    case ZYDIS_MNEMONIC_TILELOADD:
    case ZYDIS_MNEMONIC_TILELOADDT1:
      return {.kind = Kind::tile_bytes, .reg = number_of(instruction.operands()[0])};
    case ZYDIS_MNEMONIC_TILESTORED:
      return {.kind = Kind::tile_bytes, .reg = number_of(instruction.operands()[1])};
    case ZYDIS_MNEMONIC_TDPBF16PS:
    case ZYDIS_MNEMONIC_TDPBSSD:
    case ZYDIS_MNEMONIC_TDPBSUD:
    case ZYDIS_MNEMONIC_TDPBUSD:
    case ZYDIS_MNEMONIC_TDPBUUD: return tile_products(instruction.operands());
    default: return {};
  }
}

}  // namespace eaves::x86
