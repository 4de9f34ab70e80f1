// Drops translations: those of code that has changed, or all of them when the cache is full. Needs
// the engine's lock.
#pragma once

#include "engine/engine.hpp"

namespace eaves::engine {

// The routine's code has changed or is gone. Whatever runs there next is a new routine.
void retire(Engine& engine, Routine& routine);
void retire_code_in(Engine& engine, Range range);

// Brings back a retired routine if the code at `address` is that routine's again, or differs only
// in constants. Its contexts and counters then serve once more, so a program that keeps rewriting
// or reloading its code needs no more and more memory.
void revive_code_at(Engine& engine, const Thread& thread, Address address);

// Empties the code cache. All other threads must be at a safe point. No count is lost.
void discard_translations(Engine& engine);

}  // namespace eaves::engine
