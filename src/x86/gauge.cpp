#include "x86/gauge.hpp"

namespace eaves::x86 {
namespace {

std::uint8_t number_of(const ZydisDecodedOperand& operand) {
  return static_cast<std::uint8_t>(ZydisRegisterGetId(operand.reg.value));
}

Gauge sign_bits(const ZydisDecodedOperand& mask, unsigned lane_bytes, unsigned lanes) {
  return {.kind = Gauge::Kind::sign_bits,
          .reg = number_of(mask),
          .lanes = static_cast<std::uint8_t>(lanes),
          .lane_bytes = static_cast<std::uint8_t>(lane_bytes)};
}

}  // namespace

Gauge gauge_of(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  const unsigned vector_bytes = info.avx.vector_length / 8;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
    if (info.raw.evex.aaa == 0) return {};
    return {.kind = Gauge::Kind::opmask,
            .reg = info.raw.evex.aaa,
            .lanes = static_cast<std::uint8_t>(instruction.operands()[0].element_count)};
  }
  if ((info.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) !=
          0 &&
      info.meta.category == ZYDIS_CATEGORY_STRINGOP) {
    return {.kind = Gauge::Kind::repeats,
            .lane_bytes = static_cast<std::uint8_t>(info.address_width / 8)};
  }
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
      return sign_bits(instruction.operands()[1], 4, vector_bytes / 4);
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
      return sign_bits(instruction.operands()[1], 8, vector_bytes / 8);
    default: return {};
  }
}

}  // namespace eaves::x86
