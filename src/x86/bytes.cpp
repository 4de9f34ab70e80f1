#include "x86/bytes.hpp"

#include <optional>

#include "x86/lanes.hpp"

namespace eaves::x86 {
namespace {

constexpr std::uint32_t cache_line_bytes = 64;
// An xsave counts its legacy area and header. What follows depends on the state that is in use.
constexpr std::uint32_t xsave_bytes = 576;

// `enter` pushes the frame pointer, then copies one pointer for each enclosing frame and adds its
// own.
MemoryUse enter_memory_use(const ZydisDecodedInstruction& info) {
  const std::uint32_t slot_bytes = info.operand_width / 8;
  const std::uint32_t level = info.raw.imm[1].value.u % 32;
  if (level == 0) return {.written = {slot_bytes}};
  return {.read = {(level - 1) * slot_bytes}, .written = {(level + 1) * slot_bytes}};
}

// Gives the bytes for those instructions whose memory operands do not say what they move.
std::optional<MemoryUse> irregular_memory_use(const Instruction& instruction) {
  if (is_sparse_prefetch(instruction)) return MemoryUse{};
  switch (instruction.info.meta.category) {
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:  // NOPs, since Linux never enables MPX
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_WIDENOP: return MemoryUse{};
    case ZYDIS_CATEGORY_CLZERO: return MemoryUse{.written = {cache_line_bytes}};
    case ZYDIS_CATEGORY_ENQCMD: return MemoryUse{{cache_line_bytes}, {cache_line_bytes}};
    default: break;
  }
  switch (instruction.info.mnemonic) {
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_INVLPG:
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1: return MemoryUse{};
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64: return MemoryUse{.written = {xsave_bytes}};
    case ZYDIS_MNEMONIC_ENTER: return enter_memory_use(instruction.info);
    default: return std::nullopt;
  }
}

// Whether a load under an opmask skips the elements of inactive lanes. It cannot where a lane's
// result draws on other elements than its own, as in a broadcast, a permutation or a pack. Those
// are the instructions that the manuals list as not suppressing faults.
bool mask_selects_loaded_elements(const ZydisDecodedInstruction& info) {
  if (info.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID) return false;
  switch (info.meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF: return false;
    default: break;
  }
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_V4FMADDPS:
    case ZYDIS_MNEMONIC_V4FNMADDPS:
    case ZYDIS_MNEMONIC_VP4DPWSSD:
    case ZYDIS_MNEMONIC_VP4DPWSSDS:
    case ZYDIS_MNEMONIC_VCVTNE2PS2BF16:
    case ZYDIS_MNEMONIC_VDBPSADBW:
    case ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB:
    case ZYDIS_MNEMONIC_VGF2P8AFFINEQB: return false;
    default: return true;
  }
}

void add_operand(Rate& rate, const ZydisDecodedOperand& memory, const ValueProbe& probe,
                 bool whole) {
  const std::uint32_t bytes = memory.size / 8;
  if (!probe || whole) {
    rate.per_execution += bytes;
  } else if (probe.kind == ValueProbe::Kind::tile_bytes) {
    rate.per_value += 1;
  } else if (probe.kind == ValueProbe::Kind::repeats || memory.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
    rate.per_value += bytes;
  } else {
    rate.per_value += bytes / probe.lanes;
  }
}

}  // namespace

MemoryUse memory_use_of(const Instruction& instruction, const Operands& operands,
                        const ValueProbe& probe) {
  if (const std::optional<MemoryUse> irregular = irregular_memory_use(instruction))
    return *irregular;
  const bool loads_whole =
      probe.kind == ValueProbe::Kind::opmask && !mask_selects_loaded_elements(instruction.info);
  MemoryUse memory_use;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) {
      add_operand(memory_use.read, operand, probe, loads_whole);
    }
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      add_operand(memory_use.written, operand, probe, false);
    }
  }
  return memory_use;
}

}  // namespace eaves::x86
