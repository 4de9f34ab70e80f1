// The categories of Zydis whose instructions all fall under one class and do no floating-point
// arithmetic. The others, such as SSE or AVX512, are listed mnemonic by mnemonic in meaning.cpp.
#pragma once

#include <Zydis/Zydis.h>

#include <optional>

#include "isa/operation.hpp"

namespace eaves::x86 {

std::optional<isa::Operation> operation_of(ZydisInstructionCategory category);

}  // namespace eaves::x86
