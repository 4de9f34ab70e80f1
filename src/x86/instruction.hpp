// One decoded instruction, and where control goes after it.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/cursor.hpp"

namespace eaves::x86 {

enum class Flow : std::uint8_t {
  next,    // falls through
  branch,  // conditional: to its target, or falls through
  jump,
  call,
  ret,
};

// Explicit operands first, then hidden ones.
class Operands {
 public:
  [[nodiscard]] const ZydisDecodedOperand& operator[](std::size_t i) const { return all_[i]; }
  [[nodiscard]] const ZydisDecodedOperand* begin() const { return all_.data(); }
  [[nodiscard]] const ZydisDecodedOperand* end() const { return all_.data() + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  friend struct Instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all_;
  std::size_t size_ = 0;
};

struct Instruction {
  Address address;
  ZydisDecodedInstruction info;
  ZydisDecoderContext context;

  [[nodiscard]] Address end() const { return address + info.length; }
  // If false, only its length and addressing are known (unknown.hpp).
  [[nodiscard]] bool is_known() const { return info.mnemonic != ZYDIS_MNEMONIC_INVALID; }
  [[nodiscard]] Flow flow() const;
  // Only a branch and a direct jump or call have a target.
  [[nodiscard]] std::optional<Address> target() const;
  // The address that its RIP-relative operand names, or 0.
  [[nodiscard]] Address rip_relative_address() const;
  // Decoding operands doubles the cost of decoding, so it is done on request.
  [[nodiscard]] Operands operands() const;
  // Disassembles the instruction in Intel syntax.
  [[nodiscard]] std::string text() const;
};

// The instruction at the start of `bytes`, or nothing if it is cut short or its length is unknown.
std::optional<Instruction> decode(std::span<const std::uint8_t> bytes, Address address);
// Decodes in place, for callers that decode so much that copies count.
[[nodiscard]] bool decode(std::span<const std::uint8_t> bytes, Address address,
                          Instruction& result);

// Instruction::rip_relative_address() of the instruction at an address; 0 if there is none.
Address rip_relative_address(ByteRange code, Address instruction);

}  // namespace eaves::x86
