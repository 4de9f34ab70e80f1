// Optimised code: all that one context has run of its routine, translated as one piece and in the
// original order. The context is known from the address, so counters lie at fixed offsets, and
// calls and returns are direct jumps into other contexts' optimised code.
#pragma once

#include "engine/cache/unit.hpp"
#include "engine/optimise/plan.hpp"

namespace eaves::engine {

// Completes the plan and fills in `unit`. Shortcuts are left leading to their stubs.
void emit_unit(Engine& engine, Context& context, Plan& plan, Unit& unit);

}  // namespace eaves::engine
