// Emits optimised code: all that one context has run of its routine, as one piece and in the
// original order. Since the code serves one context, its counters lie at fixed offsets, and its
// calls and returns are direct jumps into other contexts' optimised code.
#pragma once

#include "engine/cache/unit.hpp"
#include "engine/optimise/plan.hpp"

namespace eaves::engine {

// Completes the plan and fills in `unit`. Each Link::Shortcut leads to its stub until it is aimed.
void emit_unit(Engine& engine, Context& context, Plan& plan, Unit& unit);

}  // namespace eaves::engine
