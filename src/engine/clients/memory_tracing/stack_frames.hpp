// Finds the frame that a stack address lies in, without unwinding. The context says which calls are
// under way, and each call's Point says where it last pushed its return address. Needs the engine's
// lock.
#pragma once

#include <optional>
#include <span>

#include "engine/clients/memory_tracing/trace_analyser.hpp"
#include "engine/clients/memory_tracing/traced_blocks.hpp"

namespace eaves::engine {

// Finds the return addresses of the calls that were made before tracing began.
void find_frames(const Thread& thread, TracedBlocks& traced_blocks, TraceAnalyser& analyser);

struct CodePosition {
  const Context* context;
  Address instruction;
  Address stack_pointer;
};

// Beyond an OpenMP region, the frame may be that of any thread, so `all` analysers are searched.
std::optional<capture::AddressSample> locate_in_frame(Address address, CodePosition position,
                                                      TracedBlocks& traced_blocks,
                                                      const TraceAnalyser& own,
                                                      std::span<const TraceAnalyser* const> all);

}  // namespace eaves::engine
