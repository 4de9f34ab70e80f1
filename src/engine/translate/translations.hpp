// Which translation a context runs at an address, and the life of translations: made, optimised,
// retired and thrown away. Needs the engine's lock.
#pragma once

#include <cstdint>

#include "engine/cache/code_cache.hpp"
#include "engine/code/routine.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

// Translates if need be. Null if no instruction there can run, or if the routine turns out to have
// been rewritten, and is now retired.
const std::uint8_t* code_for(Engine& engine, Context& context, Address address);

// Makes sure that an `edge` exit leads to its target, and has its slot. Fails as code_for() does.
bool connect_edge(Engine& engine, Routine& routine, Exit& edge);
// The exit of the edge by which a fork is left under `flags`. Lays the fork out, if it is new.
std::uint32_t edge_taken(Engine& engine, Routine& routine, Exit& fork, std::uint64_t flags);

// Translates all that the context has run as one piece, if it is still as hot as `thread` found it.
void optimise(Engine& engine, Thread& thread, Context& context);
// No thread will enter its optimised code any more.
void deoptimise(Context& context);

void retire(Engine& engine, Routine& routine);
void retire_code_in(Engine& engine, Range range);

// With all other threads at rest.
void discard_translations(Engine& engine);

}  // namespace eaves::engine
