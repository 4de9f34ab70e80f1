// Emulates cpuid. It hides the extensions that the engine cannot run, so that libraries choose
// other code.
#pragma once

#include "engine/core/registers.hpp"

namespace eaves::engine {

void emulate_cpuid(Registers& regs);

}  // namespace eaves::engine
