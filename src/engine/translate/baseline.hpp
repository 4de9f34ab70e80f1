// Emits baseline code, which is quick to make and is how all code starts. One translation of a
// basic block serves all contexts, and finds its counters through the thread's current context.
//
// The basic blocks of a routine are joined as edges are first taken. The edge that a branch takes
// first becomes its fall-through and needs no counter, since the other counts imply its own. Moves
// out of the routine, and indirect ones, go through the fast dispatch or the context switch.
#pragma once

#include <cstdint>

#include "engine/cache/exit.hpp"
#include "engine/code/routine.hpp"
#include "engine/code/step.hpp"

namespace eaves::engine {

struct Engine;

// Sets `basic_block.code`.
void translate_block(Engine& engine, Routine& routine, BasicBlock& basic_block, Steps steps);

// Creates the two edges of a branch. The caller must next emit the edge that is being taken now,
// which the returned patch site falls into. No thread reaches it until that site is patched.
BranchPatchSite begin_branch(Engine& engine, Routine& routine, Exit& exit, bool is_taken);

// Emits an edge, with a counter unless its count is implied, and returns its start. The edge leads
// to `next`, or, if that is null, falls into the code that is emitted next.
Address emit_edge(Engine& engine, Routine& routine, Exit& exit, const std::uint8_t* next);
// Emits a jump to the stub of an edge that control falls into, but that cannot be connected yet.
void emit_unconnected_edge(Engine& engine, Routine& routine, Exit& exit);

}  // namespace eaves::engine
