#include "engine/clients/memory_tracing/heap.hpp"

#include "engine/core/safe_copy.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {
namespace {

// The size that allocators keep before a block, without their flags. A mapping has none.
std::uint64_t header_of(Address block) {
  constexpr std::uint64_t flags = 7;
  std::uint64_t header = 0;
  if (block % page_bytes == 0 || !safe_read(header, block - sizeof header)) return 0;
  return header & ~flags;
}

}  // namespace

Range Heap::add(const Thread& thread, const Allocation& allocation) {
  Address block = thread.regs[rax];
  if (allocation.result_at != 0 &&
      (static_cast<std::uint32_t>(block) != 0 || !safe_read(block, allocation.result_at)))
    return {};
  const Range range{block, block + allocation.bytes};
  if (block == 0 || range.end <= range.begin) return {};  // MAP_FAILED wraps around
  // A loop that allocates and frees mostly gets the same block again.
  const auto same = blocks_.find(block);
  if (same != blocks_.end() && same->second.end == range.end) {
    same->second.context = allocation.context->id;
    same->second.header = header_of(block);
    return range;
  }
  forget(range);
  blocks_.emplace(block, Block{range.end, allocation.context->id, header_of(block)});
  return range;
}

void Heap::forget(Range range) {
  auto block = blocks_.lower_bound(range.begin);
  if (block != blocks_.begin()) {
    Address& end = std::prev(block)->second.end;
    end = std::min(end, range.begin);
  }
  while (block != blocks_.end() && block->first < range.end) {
    // Programs align a mapping by giving back its start.
    if (block->second.end > range.end) blocks_.emplace(range.end, block->second);
    block = blocks_.erase(block);
  }
}

std::optional<capture::AddressSample> Heap::locate(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return std::nullopt;
  const auto& [begin, block] = *std::prev(after);
  if (address >= block.end) return std::nullopt;
  constexpr std::uint64_t largest_small_block = 1000;
  const std::uint64_t bytes = block.end - begin;
  if (missed_sizes_ != 0 &&
      (header_of(begin) != block.header ||
       (bytes <= largest_small_block && (missed_sizes_ & size_bit(bytes)) != 0)))
    return std::nullopt;
  return capture::AddressSample{.address = address,
                                .base = begin,
                                .reach = bytes,
                                .context = block.context,
                                .kind = capture::AddressSample::Kind::heap};
}

}  // namespace eaves::engine
