// How often control has taken each way in one context, as far as one thread has counted. It guides
// the plan of an optimised translation, and so may be rough. Needs the engine's lock.
#pragma once

#include "engine/cache/unit.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

std::int64_t passes_of(const Link& link, Thread& thread);

// In the context's optimised code, in all its generations.
EdgeCounts optimised_edge_counts(const Context& context, Thread& thread);

// In baseline code, and along links. Fills in `arrivals`, for Unit::baseline_arrivals.
EdgeCounts baseline_edge_counts(const Context& context, Thread& thread, Arrivals& arrivals);

}  // namespace eaves::engine
