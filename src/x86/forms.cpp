#include "x86/forms.hpp"

namespace eaves::x86 {

// The immediate selects the lanes of dpps, which is in a later map, and the levels of enter. 3DNow!
// has its opcode last.
std::size_t form_bytes(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  const auto& immediate = info.raw.imm[0];
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW || info.mnemonic == ZYDIS_MNEMONIC_ENTER ||
      (immediate.size != 0 && info.opcode_map > ZYDIS_OPCODE_MAP_0F))
    return 0;
  if (info.raw.disp.size != 0) return info.raw.disp.offset;
  return immediate.size != 0 ? immediate.offset : info.length;
}

}  // namespace eaves::x86
