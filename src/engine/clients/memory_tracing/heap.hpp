// Tracks the blocks that the program has got from the C allocators, operator new and mmap. Needs
// the engine's lock.
//
// `free` is not hooked, which halves the cost. A block is forgotten when another takes its place.
#pragma once

#include <map>
#include <optional>

#include "capture/memory_trace.hpp"
#include "engine/clients/memory_tracing/allocators.hpp"

namespace eaves::engine {

class Heap {
 public:
  void add(const Thread& thread, const Allocation& allocation);
  void forget(Range range);
  [[nodiscard]] std::optional<capture::AddressSample> locate(Address address) const;

 private:
  struct Block {
    Address end;
    capture::ContextId context;
  };

  std::map<Address, Block> blocks_;  // disjoint
};

}  // namespace eaves::engine
