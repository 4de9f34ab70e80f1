// Reads how often one thread has taken each edge in one context. The counts only guide the plan of
// an optimised translation, and so may be rough. Needs the engine's lock.
#pragma once

#include "engine/cache/unit.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

std::int64_t passes_of(const Link& link, Thread& thread);

// The counts from all generations of the context's optimised code.
EdgeCounts optimised_edge_counts(const Context& context, Thread& thread);

// The counts from baseline code and from links. Fills in `arrivals`, for Unit::baseline_arrivals.
EdgeCounts baseline_edge_counts(const Context& context, Thread& thread, Arrivals& arrivals);

}  // namespace eaves::engine
