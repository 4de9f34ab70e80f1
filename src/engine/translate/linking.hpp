// Translates basic blocks to baseline code as they are reached, and joins them along the edges that
// are taken. Needs the engine's lock.
#pragma once

#include <cstdint>

#include "engine/engine.hpp"

namespace eaves::engine {

// Returns null in the same cases as code_for() (tiers.hpp).
const std::uint8_t* baseline_code_for(Engine& engine, Routine& routine, Address address);

// Makes an Edge lead straight to the code of its target. Returns false if there is none.
bool connect_edge(Engine& engine, Routine& routine, Exit& exit);

// Lays out a Branch if it is reached for the first time. Returns the exit of the Edge that `flags`
// choose.
std::uint32_t edge_taken(Engine& engine, Routine& routine, Exit& exit, std::uint64_t flags);

}  // namespace eaves::engine
