// The blocks that the program has got from malloc and its kin, operator new and mmap. Needs the
// engine's lock.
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
  void answer(const Thread& thread, const Request& request);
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
