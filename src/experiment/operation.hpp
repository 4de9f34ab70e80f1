// An instruction of a copy: decoded once, with its inputs and outputs, and encoded so that its
// memory operand can be pointed anywhere.
#pragma once

#include <xbyak/xbyak.h>

#include <bitset>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "isa/operation.hpp"
#include "x86/instruction.hpp"

namespace eaves::experiment {

// Registers have one numbering: general ones, vectors, masks, and then the flags.
inline constexpr int general_registers = 16;
inline constexpr int first_vector = general_registers;
inline constexpr int first_mask = first_vector + 32;
inline constexpr int flags_register = first_mask + 8;
using Registers = std::bitset<flags_register + 1>;
// Those that a called function may change.
inline constexpr Registers caller_saved{~0xf038ULL};
// Returns -1 for any other register.
int number_of(ZydisRegister part);
// The vector registers among `registers`, by their number in an encoding.
std::vector<int> vectors_in(const Registers& registers);
Xbyak::Xmm vector_of(int number, int bytes);

// Machine code with a 32-bit displacement that is filled in later.
struct Encoding {
  std::vector<std::uint8_t> bytes;
  std::size_t displacement_at = 0;
};

struct Operation {
  x86::Instruction instruction;
  x86::Operands operands;
  isa::Class kind;
  Registers reads;  // as data
  Registers address_reads;
  Registers writes;

  int memory = -1;  // the index of the operand that it accesses
  std::uint32_t memory_bytes = 0;
  bool loads = false;
  bool stores = false;
  bool needs_alignment = false;

  Encoding plain;     // with its own registers in the address
  Encoding absolute;  // with none
  Encoding address;   // puts the sum of those registers in rax

  [[nodiscard]] ZydisMnemonic mnemonic() const { return instruction.info.mnemonic; }
  [[nodiscard]] bool is_branch() const { return instruction.flow() == x86::Flow::branch; }
  [[nodiscard]] bool uses_vectors() const;
  [[nodiscard]] bool is_legacy() const {
    return instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  }
  // The memory operand, for another instruction to use. That of a gather loses its index.
  [[nodiscard]] Xbyak::RegExp place() const;
};

// Owns operations. Each function throws an Error, or Xbyak's, if there is no such instruction.
class OperationPool {
 public:
  const Operation& decoded(std::span<const std::uint8_t> bytes, Address address = 0);
  const Operation& assembled(const std::function<void(Xbyak::CodeGenerator&)>& emit);
  const Operation& renamed(const Operation& operation, ZydisMnemonic mnemonic);

 private:
  std::deque<Operation> operations_;
};

}  // namespace eaves::experiment
