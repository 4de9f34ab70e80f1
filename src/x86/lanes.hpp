// The shape of a vector instruction, read from its encoding and operands.
#pragma once

#include "x86/instruction.hpp"

namespace eaves::x86 {

// The vector length that the instruction is encoded with, or 0 if it uses no vector register. A
// scalar operation on an xmm register gives 128 or 256 here: only its mnemonic says that it is
// scalar.
unsigned vector_bits(const Instruction& instruction, const Operands& operands);

// How many elements a vector instruction produces, which is how many bits of an opmask it obeys.
// Reliable for all EVEX instructions, and for packed conversions and gathers in any encoding.
unsigned lanes_of(const Instruction& instruction, const Operands& operands);

// The gather and scatter prefetches of the Xeon Phi, which have a mask but move nothing.
bool is_sparse_prefetch(const Instruction& instruction);

}  // namespace eaves::x86
