// Drops translations: those of code that has changed, or all of them when the cache is full. Needs
// the engine's lock.
#pragma once

#include "engine/engine.hpp"

namespace eaves::engine {

// The routine's code has changed or is gone. Whatever runs there next is a new routine.
void retire(Engine& engine, Routine& routine);
void retire_code_in(Engine& engine, Range range);

// Empties the code cache. All other threads must be at a safe point. No count is lost.
void discard_translations(Engine& engine);

}  // namespace eaves::engine
