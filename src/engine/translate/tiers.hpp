// Chooses the tier that a context runs in.
//
// All code starts in the baseline tier (baseline.hpp). A context gains `heat` for each move and
// each turn of a loop that it makes there. Once that has cost about as much as optimising will, the
// context gets an optimised translation of all that it has run so far (optimise/). If it then takes
// new paths, it falls back to baseline code for those, gains heat again, and is optimised again.
#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/cache/unit.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {

// How many turns of a loop, or passes of a link, baseline code makes between two reports of its
// heat. With 0 it makes none, and with 1 it cannot use the fast dispatch.
inline std::uint32_t warm_period(const Engine& engine) {
  const std::uint32_t threshold = engine.settings.hot_threshold;
  return threshold >= FastDispatch::period ? FastDispatch::period : std::min(threshold, 1U);
}

// Returns whether the context is now due for optimise_if_hot(). Needs no lock.
inline bool add_heat(Context& context, std::uint32_t heat) {
  return (context.heat += heat) >= context.hot_at;
}

// The best translation of `address` that exists, given its baseline code. Needs no lock.
inline const std::uint8_t* best_code(const Context& context, Address address,
                                     const std::uint8_t* baseline) {
  const std::uint8_t* code = optimised_code(context, address);
  return code != nullptr ? code : baseline;
}

// The rest need the engine's lock.
// As best_code(), and translates if need be. Returns null if there is no instruction that can run
// at `address`, or if the routine turns out to have been rewritten, in which case it is retired.
const std::uint8_t* code_for(Engine& engine, Context& context, Address address);

// The plan for the translation goes by the counts of `thread`.
void optimise_if_hot(Engine& engine, Thread& thread, Context& context);

}  // namespace eaves::engine
