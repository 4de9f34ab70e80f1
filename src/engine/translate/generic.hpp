// Generic code: one translation of a run serves all contexts, and finds its counters through the
// thread's current context. It is quick to make, and all code starts as this.
//
// Runs of one routine jump to each other through probes, which are emitted as edges are first
// taken. Every other move leaves through the gate.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/code/routine.hpp"
#include "engine/code/step.hpp"
#include "engine/translate/code_cache.hpp"

namespace eaves::engine {

struct Engine;

// How many times a backward edge is taken between two `warm` exits.
std::uint32_t warm_period(std::uint32_t hot_threshold);

// Sets run.code.
void translate_run(Engine& engine, Routine& routine, Run& run, Steps steps);

// Emits the probe for an `edge` exit, and sets its slot. The probe jumps to the run that the edge
// leads to, or, if that is yet to be translated, falls into what is emitted next. Returns its
// start.
Address emit_edge_probe(Engine& engine, Routine& routine, Exit& edge, const std::uint8_t* next);

}  // namespace eaves::engine
