#include "x86/skimmer.hpp"

namespace eaves::x86 {

FlowFacts FlowFacts::of(const Instruction& instruction) {
  return {
      instruction.flow(),
      instruction.info.mnemonic == ZYDIS_MNEMONIC_NOP ||
          instruction.info.mnemonic == ZYDIS_MNEMONIC_INT3,
      static_cast<std::uint8_t>(instruction.target() ? instruction.info.raw.imm[0].size / 8 : 0)};
}

Address FlowFacts::target(std::span<const std::uint8_t> bytes, Address end) const {
  if (distance_bytes == 0) return 0;
  std::uint64_t distance = 0;
  for (const std::uint8_t byte : bytes.last(distance_bytes))
    distance = distance >> 8 | std::uint64_t{byte} << 56;
  return end + (static_cast<std::int64_t>(distance) >> (64 - 8 * distance_bytes));
}

std::optional<Skimmer::Skim> Skimmer::read(std::span<const std::uint8_t> bytes, Address address) {
  auto form = forms_.find(bytes);
  if (!form) {
    Instruction instruction;
    if (!decode(bytes, address, instruction)) return std::nullopt;
    form = {instruction.info.length, FlowFacts::of(instruction)};
    forms_.add(instruction, bytes, form->facts);
  }
  const auto& [length, flow_facts] = *form;
  return Skim{address + length, flow_facts.target(bytes.first(length), address + length),
              flow_facts.flow, flow_facts.is_padding};
}

}  // namespace eaves::x86
