// Finds the frame that a stack address lies in, without unwinding: the context says which calls are
// under way, and each call's point says where it last pushed its return address. Needs the engine's
// lock.
#pragma once

#include <optional>
#include <span>

#include "engine/clients/memory_tracing/trace_analyser.hpp"
#include "engine/clients/memory_tracing/traced_blocks.hpp"

namespace eaves::engine {

// At the start of a burst: finds the return addresses of the calls that were made unwatched.
void find_frames(const Thread& thread, TracedBlocks& traced_blocks, TraceAnalyser& analyser);

// Where a thread stood.
struct Standing {
  const Context* context;
  Address instruction;
  Address stack_pointer;
};

// Beyond an OpenMP region, the frames may be those of any of `all` threads.
std::optional<capture::AddressSample> locate_in_frame(Address address, Standing standing,
                                                      TracedBlocks& traced_blocks,
                                                      const TraceAnalyser& own,
                                                      std::span<const TraceAnalyser* const> all);

}  // namespace eaves::engine
