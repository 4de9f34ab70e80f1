#include "x86/plt.hpp"

#include "x86/instruction.hpp"

namespace eaves::x86 {

std::optional<PltStub> read_plt_stub(ByteRange code) {
  code = code.first(longest_plt_stub);
  PltStub stub{.instructions = 1, .only_jumps = true};
  Instruction next;
  for (Address at = code.start; decode(code.from(at), at, next); at = next.end()) {
    if (next.flow() != Flow::next) {
      stub.slot = next.rip_relative_address();
      const bool is_plain =
          (next.info.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_ADDRESSSIZE)) == 0 &&
          next.info.meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
      if (next.flow() == Flow::jump && stub.slot != 0 && is_plain) return stub;
      break;
    }
    stub.only_jumps = ++stub.instructions == 2 && next.info.mnemonic == ZYDIS_MNEMONIC_ENDBR64;
  }
  return std::nullopt;
}

bool ends_plt_header(Bytes first, Bytes second) {
  const std::optional<Instruction> push = decode(first, 0);
  if (!push || push->info.mnemonic != ZYDIS_MNEMONIC_PUSH) return false;
  const std::optional<Instruction> jump = decode(second, 0);
  return jump && jump->flow() == Flow::jump && !jump->target();
}

}  // namespace eaves::x86
