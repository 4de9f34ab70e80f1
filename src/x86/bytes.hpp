// The bytes that an instruction loads and stores. Zydis gives the size of memory operands, which is
// not always the same: a prefetch has one, a gather's is one element, and a mask does not shrink
// it.
#pragma once

#include "x86/instruction.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {

struct MemoryUse {
  Rate read;
  Rate written;
};

MemoryUse memory_use_of(const Instruction& instruction, const Operands& operands,
                        const ValueProbe& probe);

}  // namespace eaves::x86
