// Tracks the blocks that the program has got from the C allocators, operator new and mmap. Needs
// the engine's lock.
//
// `free` is not hooked, which halves the cost. A block is forgotten when another takes its place.
// Once some calls have lost their hooks, that can happen unseen, and so a block is doubted if the
// allocator's word before it has changed, or if those calls ask for blocks of its size.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>

#include "capture/memory_trace.hpp"
#include "engine/clients/memory_tracing/allocators.hpp"

namespace eaves::engine {

class Heap {
 public:
  // Returns the block, which is empty if the allocation failed.
  Range add(const Thread& thread, const Allocation& allocation);
  void forget(Range range);
  // Blocks of this size will be allocated unseen. This needs no lock, and calls no library.
  void miss_blocks_of(std::uint64_t bytes) { missed_sizes_ |= size_bit(bytes); }
  [[nodiscard]] std::optional<capture::AddressSample> locate(Address address) const;

 private:
  struct Block {
    Address end;
    capture::ContextId context;
    std::uint64_t header;
  };

  static std::uint64_t size_bit(std::uint64_t bytes) {
    return std::uint64_t{1} << std::min<std::uint64_t>((bytes + 7) / 16, 63);
  }

  std::map<Address, Block> blocks_;  // disjoint
  std::atomic<std::uint64_t> missed_sizes_ = 0;
};

}  // namespace eaves::engine
