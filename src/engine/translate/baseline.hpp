// Baseline code: one translation of a basic block serves all contexts, and finds its counters
// through the thread's current context. It is quick to make, and all code starts as this.
//
// The basic blocks of a routine are joined as edges are first taken. Where a branch goes first, it
// falls through and is not counted, so code that runs as it did at first has neither jumps nor
// probes. Every other move leaves through the fast dispatch or the gate.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/cache/code_cache.hpp"
#include "engine/code/routine.hpp"
#include "engine/code/step.hpp"

namespace eaves::engine {

struct Engine;

// Sets run.code.
void translate_block(Engine& engine, Routine& routine, BasicBlock& basic_block, Steps steps);

// Gives a fork its two edges. What is emitted next follows the returned BranchPatchSite, and must
// be the edge that it takes now. No thread can come there before the BranchPatchSite has become a
// branch.
BranchPatchSite begin_branch(Engine& engine, Routine& routine, Exit& exit, bool is_taken);

// Emits the way along an edge, with a probe unless it is implied. That leads to `next`, or, if the
// target is yet to be translated, into what is emitted next. Returns its start.
Address emit_edge(Engine& engine, Routine& routine, Exit& exit, const std::uint8_t* next);
// For an edge that is fallen into, and cannot be connected yet.
void emit_unconnected_edge(Engine& engine, Routine& routine, Exit& exit);

}  // namespace eaves::engine
