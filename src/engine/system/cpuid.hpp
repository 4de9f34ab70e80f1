// Emulates cpuid. It hides the extensions that the engine cannot decode or run, so that libraries
// choose code that can be counted.
#pragma once

#include "engine/core/registers.hpp"

namespace eaves::engine {

void emulate_cpuid(Registers& regs);

}  // namespace eaves::engine
