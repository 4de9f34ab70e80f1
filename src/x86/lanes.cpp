#include "x86/lanes.hpp"

#include <algorithm>

namespace eaves::x86 {
namespace {

unsigned register_bits(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return 0;
  switch (ZydisRegisterGetClass(operand.reg.value)) {
    case ZYDIS_REGCLASS_MMX: return 64;
    case ZYDIS_REGCLASS_XMM: return 128;
    case ZYDIS_REGCLASS_YMM: return 256;
    case ZYDIS_REGCLASS_ZMM: return 512;
    default: return 0;
  }
}

bool holds_elements(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY || register_bits(operand) != 0;
}

unsigned widest_element_bits(const Operands& operands) {
  unsigned widest = 8;
  for (const ZydisDecodedOperand& operand : operands) {
    if (holds_elements(operand)) widest = std::max<unsigned>(widest, operand.element_size);
  }
  return widest;
}

unsigned last_element_bits(const Operands& operands) {
  unsigned last = 8;
  for (const ZydisDecodedOperand& operand : operands) {
    if (holds_elements(operand)) last = operand.element_size;
  }
  return last;
}

bool is_evex_scalar(const ZydisDecodedInstruction& info) {
  switch (info.meta.isa_set) {
    case ZYDIS_ISA_SET_AVX512F_SCALAR:
    case ZYDIS_ISA_SET_AVX512DQ_SCALAR:
    case ZYDIS_ISA_SET_AVX512ER_SCALAR:
    case ZYDIS_ISA_SET_AVX512_4FMAPS_SCALAR:
    case ZYDIS_ISA_SET_AVX512_FP16_SCALAR: return true;
    default: return false;
  }
}

}  // namespace

unsigned vector_bits(const Instruction& instruction, const Operands& operands) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) return info.avx.vector_length;
  unsigned widest = 0;
  for (const ZydisDecodedOperand& operand : operands) {
    widest = std::max(widest, register_bits(operand));
  }
  return widest == 0 ? 0 : std::max<unsigned>(widest, info.avx.vector_length);
}

unsigned lanes_of(const Instruction& instruction, const Operands& operands) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (is_evex_scalar(info)) return 1;
  const unsigned bits = vector_bits(instruction, operands);
  const ZydisDecodedOperand& result = operands[0];
  // A compare writes one bit for each element of its sources.
  if (!holds_elements(result)) return bits / last_element_bits(operands);

  switch (info.meta.category) {
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_SCATTER: {
      const unsigned index_bits = (info.opcode & 1) != 0 ? 64 : 32;
      return bits / std::max(index_bits, widest_element_bits(operands));
    }
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
      if (info.mnemonic == ZYDIS_MNEMONIC_VCVTNE2PS2BF16) break;  // narrows two sources into one
      // One that narrows its elements fills only a part of its result.
      return std::min<unsigned>(result.element_count, bits / widest_element_bits(operands));
    default: break;
  }
  return result.element_count;
}

bool is_sparse_prefetch(const Instruction& instruction) {
  return instruction.info.meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
}

}  // namespace eaves::x86
