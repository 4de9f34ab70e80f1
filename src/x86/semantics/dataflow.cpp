#include "x86/semantics/dataflow.hpp"

#include <algorithm>
#include <string_view>

namespace eaves::x86 {
namespace {

constexpr Dataflow::Slot flags_slot = 2;
constexpr Dataflow::Slot first_general_slot = 3;
constexpr Dataflow::Slot first_vector_slot = first_general_slot + 16;
constexpr Dataflow::Slot first_mask_slot = first_vector_slot + 32;

Dataflow::Slot slot_of(ZydisRegister reg) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
  if (kind == ZYDIS_REGCLASS_FLAGS) return flags_slot;
  if (kind == ZYDIS_REGCLASS_MASK)
    return reg == ZYDIS_REGISTER_K0 ? Dataflow::constant
                                    : first_mask_slot + reg - ZYDIS_REGISTER_K0;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 && whole != ZYDIS_REGISTER_RSP)
    return first_general_slot + whole - ZYDIS_REGISTER_RAX;
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
    return first_vector_slot + whole - ZYDIS_REGISTER_ZMM0;
  return Dataflow::constant;
}

// Puts the register in the first free place, unless it is there already or there is no room.
template <std::size_t size>
void add_slot(std::array<Dataflow::Slot, size>& slots, ZydisRegister reg) {
  const Dataflow::Slot slot = slot_of(reg);
  const auto place = std::ranges::find_if(
      slots, [&](Dataflow::Slot other) { return other == slot || other <= Dataflow::discarded; });
  if (slot != Dataflow::constant && place != slots.end()) *place = slot;
}

std::uint8_t typical_cycles(std::string_view name, const Dataflow& flow) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const bool uses_vectors = std::ranges::max(flow.sources) >= first_vector_slot;
  if (has("div") || has("sqrt")) return 14;
  if (has("comis") || has("cvt") || has("movmsk")) return 6;
  if (has("mov") && !has("cmov")) return 0;
  return uses_vectors || has("mul") ? 3 : 1;
}

}  // namespace

Dataflow dataflow_of(const Instruction& instruction, const Operands& operands) {
  Dataflow flow;
  int register_reads = 0;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      for (const ZydisRegister reg : {operand.mem.base, operand.mem.index})
        operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN ? add_slot(flow.sources, reg)
                                                  : add_slot(flow.address, reg);
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    const bool is_flags = slot_of(operand.reg.value) == flags_slot;
    const bool reads = is_flags ? instruction.info.cpu_flags->tested != 0
                                : (operand.actions & (ZYDIS_OPERAND_ACTION_MASK_READ |
                                                      ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
    if (reads) add_slot(flow.sources, operand.reg.value);
    if (reads && slot_of(operand.reg.value) != Dataflow::constant) ++register_reads;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
      add_slot(flow.results, operand.reg.value);
  }
  const std::string_view name = ZydisMnemonicGetString(instruction.info.mnemonic);
  const bool clears = (name.find("xor") != std::string_view::npos || name == "sub") &&
                      register_reads == 2 && flow.sources[1] == Dataflow::constant;
  if (clears) flow.sources = {};
  flow.cycles = typical_cycles(name, flow);
  return flow;
}

}  // namespace eaves::x86
