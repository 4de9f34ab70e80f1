// The memory accesses of an instruction, as memory tracing needs them.
#pragma once

#include <cstdint>
#include <vector>

#include "x86/instruction.hpp"
#include "x86/value_probe.hpp"

namespace eaves::x86 {

struct Access {
  enum class Form : std::uint8_t {
    plain,
    streaming,  // a non-temporal store
    masked,     // only the lanes that the instruction's value probe counts
    gather,     // or scatter: `bytes` at an address for each such lane
    repeated,   // `bytes` at a time, rcx times
  };

  ZydisDecodedOperandMem operand;  // whose displacement allows for a push
  std::uint16_t bytes;
  std::uint8_t element_bytes;  // of a vector: what the mnemonic says, which for a move means little
  Form form;
  bool reads;
  bool writes;
  bool pushes_or_pops;  // as calls and returns do too

  [[nodiscard]] bool is_vector() const { return element_bytes < bytes; }
};

// Reads come first. There are none if the instruction moves no bytes (bytes.hpp).
std::vector<Access> accesses_of(const Instruction& instruction, const Operands& operands,
                                const ValueProbe& probe);

}  // namespace eaves::x86
