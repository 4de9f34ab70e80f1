#include "x86/work.hpp"

#include <bit>

#include "x86/bytes.hpp"
#include "x86/lanes.hpp"
#include "x86/meaning.hpp"
#include "x86/value_probe.hpp"

namespace eaves::x86 {
namespace {

using isa::Operation;
using isa::Precision;
using isa::Width;

Width width_of(const Instruction& instruction, const Meaning& meaning, unsigned bits) {
  if (instruction.info.meta.category == ZYDIS_CATEGORY_AMX_TILE) return Width::tile;
  switch (meaning.scalar ? 0 : bits) {
    case 64: return Width::v64;
    case 128: return Width::v128;
    case 256: return Width::v256;
    case 512: return Width::v512;
    default: return Width::scalar;
  }
}

bool counts_by_lane(Operation operation) {
  return is_flop(operation, isa::FlopRule::advisor) || operation == Operation::convert ||
         operation == Operation::integer || operation == Operation::gather;
}

// In each 128 bits, dpps and dppd multiply the lanes that their immediate selects and add these up.
std::uint32_t dot_product_operations(const Instruction& instruction, const Meaning& meaning,
                                     unsigned bits) {
  const unsigned selectable = (1U << (128 / meaning.lane_bits)) - 1;
  const unsigned products = std::popcount((instruction.info.raw.imm[0].value.u >> 4) & selectable);
  return products == 0 ? 0 : (2 * products - 1) * (bits / 128);
}

Rate operations_of(const Instruction& instruction, const Operands& operands, const Meaning& meaning,
                   const ValueProbe& probe, unsigned bits) {
  if (!counts_by_lane(meaning.operation)) return {.per_execution = 1};
  if (probe.kind == ValueProbe::Kind::tile_products) {
    // Both row lengths in the probe value are in bytes, and a lane has four.
    return {.per_value = meaning.per_lane, .value_divisor = 4 * 4};
  }
  if (probe) return {.per_value = meaning.per_lane};
  if (meaning.scalar || bits == 0) return {.per_execution = meaning.per_lane};
  if (meaning.operation == Operation::dot && meaning.precision != Precision::bf16) {
    return {.per_execution = dot_product_operations(instruction, meaning, bits)};
  }
  const unsigned lanes =
      meaning.lane_bits != 0 ? bits / meaning.lane_bits : lanes_of(instruction, operands);
  return {.per_execution = lanes * meaning.per_lane};
}

}  // namespace

bool is_flop(const Instruction& instruction) {
  return is_flop(meaning_of(instruction).value_or(Meaning{}).operation, isa::FlopRule::advisor);
}

Work work_of(const Instruction& instruction) {
  if (!instruction.is_known()) return {{Operation::unclassified}, {.per_execution = 1}};
  const Operands operands = instruction.operands();
  const Meaning meaning = meaning_of(instruction).value_or(Meaning{});
  const ValueProbe probe = value_probe_of(instruction);
  const unsigned bits = vector_bits(instruction, operands);
  const MemoryUse memory_use = memory_use_of(instruction, operands, probe);
  return {.kind = {meaning.operation, meaning.precision, width_of(instruction, meaning, bits)},
          .operations = operations_of(instruction, operands, meaning, probe, bits),
          .bytes_read = memory_use.read,
          .bytes_written = memory_use.written,
          .masked_lanes = probe.lanes};
}

}  // namespace eaves::x86
