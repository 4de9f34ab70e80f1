#include "x86/instruction.hpp"

#include <fmt/core.h>

#include "x86/unknown.hpp"

namespace eaves::x86 {
namespace {

const ZydisDecoder decoder = [] {
  ZydisDecoder made;
  ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return made;
}();

// Knights Corner encodings overlap those of later extensions, which Zydis would misread as these.
bool is_knights_corner(const ZydisDecodedInstruction& info) {
  return info.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
         info.meta.isa_ext == ZYDIS_ISA_EXT_KNC || info.meta.isa_ext == ZYDIS_ISA_EXT_KNCE ||
         info.meta.isa_ext == ZYDIS_ISA_EXT_KNCV;
}

}  // namespace

bool decode(std::span<const std::uint8_t> bytes, Address address, Instruction& result) {
  result.address = address;
  const ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, &result.context, bytes.data(),
                                                          bytes.size(), &result.info);
  return (ZYAN_SUCCESS(status) && !is_knights_corner(result.info)) ||
         decode_unknown(bytes, result.info);
}

std::optional<Instruction> decode(std::span<const std::uint8_t> bytes, Address address) {
  std::optional<Instruction> result(std::in_place);
  if (!decode(bytes, address, *result)) result.reset();
  return result;
}

Flow Instruction::flow() const {
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP: return Flow::jump;
    case ZYDIS_MNEMONIC_CALL: return Flow::call;
    case ZYDIS_MNEMONIC_RET: return Flow::ret;
    case ZYDIS_MNEMONIC_XEND: return Flow::next;  // Zydis files it under conditional branches
    default: return info.meta.category == ZYDIS_CATEGORY_COND_BR ? Flow::branch : Flow::next;
  }
}

std::optional<Address> Instruction::target() const {
  if (info.raw.imm[0].is_relative == 0) return std::nullopt;
  return end() + static_cast<Address>(info.raw.imm[0].value.s);
}

Address Instruction::rip_relative_address() const {
  const bool has_one = (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && info.raw.modrm.mod == 0 &&
                       info.raw.modrm.rm == 5;
  return has_one ? end() + static_cast<Address>(info.raw.disp.value) : 0;
}

Address rip_relative_address(ByteRange code, Address instruction) {
  const std::optional<Instruction> decoded = decode(code.from(instruction), instruction);
  return decoded ? decoded->rip_relative_address() : 0;
}

Operands Instruction::operands() const {
  Operands result;
  if (!is_known()) {
    result.size_ = operands_of_unknown(info, result.all_);
    return result;
  }
  ZydisDecoderDecodeOperands(&decoder, &context, &info, result.all_.data(), info.operand_count);
  result.size_ = info.operand_count;
  return result;
}

std::string Instruction::text() const {
  if (!is_known())
    return fmt::format("(unclassified: map {}, opcode {:#04x})", info.raw.vex.m_mmmm, info.opcode);
  static const ZydisFormatter formatter = [] {
    ZydisFormatter made;
    ZydisFormatterInit(&made, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    return made;
  }();
  std::array<char, 256> buffer{};
  ZydisFormatterFormatInstruction(&formatter, &info, operands().begin(), info.operand_count_visible,
                                  buffer.data(), buffer.size(), address, nullptr);
  return buffer.data();
}

}  // namespace eaves::x86
