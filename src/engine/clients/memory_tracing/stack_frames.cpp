#include "engine/clients/memory_tracing/stack_frames.hpp"

#include <algorithm>
#include <array>

#include "engine/core/safe_copy.hpp"

namespace eaves::engine {
namespace {

using capture::Origin;
using capture::PointCell;

constexpr int deepest_search = 64;  // calls
constexpr Address largest_frame = 256 * mib;

bool has_frame(const Context& called) {
  return called.origin == Origin::call || capture::is_handed_over(called.origin);
}

bool holds_word(Address slot, Address wanted) {
  Address value = 0;
  return safe_read(value, slot) && value == wanted;
}

// Searches the stack upwards for the slot that holds `return_address`. Returns 0 if there is none.
Address search(Address from, Address return_address) {
  std::array<Address, page_bytes / sizeof(Address)> words;
  from = align_up(from, sizeof(Address));
  for (Address at = from; at - from < largest_frame; at = align_up(at + 1)) {
    const Address bytes = align_up(at + 1) - at;
    if (!safe_copy(words.data(), pointer_to(at), bytes)) break;
    const std::span read(words.data(), bytes / sizeof(Address));
    const auto found = std::ranges::find(read, return_address);
    if (found == read.end()) continue;
    // gcc puts a copy of the return address a little lower when it aligns a frame.
    constexpr Address widest_alignment = 64;
    const Address slot = at + (found - read.begin()) * sizeof(Address);
    for (Address above = slot + widest_alignment + 16; above > slot; above -= sizeof(Address))
      if (holds_word(above, return_address)) return above;
    return slot;
  }
  return 0;
}

Address slot_in(const TraceAnalyser& analyser, Cell cell) {
  if (!analyser.holds(analyser.address_of(cell + sizeof(PointCell) - 1))) return 0;
  return analyser.at<PointCell>(cell).strides.last();
}

// Walks up the callers to the frame that holds `address`. A frame whose stack pointer is unknown
// (0) belongs to a parallel runtime, and is skipped.
std::optional<capture::AddressSample> search_callers(Address address, CodePosition at,
                                                     TracedBlocks& traced_blocks,
                                                     const TraceAnalyser& analyser) {
  for (int depth = 0; depth < deepest_search && has_frame(at.context->called()); ++depth) {
    if (address + red_zone_bytes < at.stack_pointer) break;
    const Context& called = at.context->called();
    const Address slot = slot_in(analyser, traced_blocks.slot_of(called));
    if (slot == 0) break;
    const Address above = slot + sizeof(Address);
    if (address < slot && at.stack_pointer != 0)
      return capture::AddressSample{.address = address,
                                    .base = above,
                                    .reach = at.stack_pointer,
                                    .instruction = at.instruction,
                                    .context = at.context->id,
                                    .kind = capture::AddressSample::Kind::stack};
    at = {called.parent, called.site, called.origin == Origin::call ? above : 0};
  }
  return std::nullopt;
}

}  // namespace

void find_frames(const Thread& thread, TracedBlocks& traced_blocks, TraceAnalyser& analyser) {
  const Context* context = thread.context;
  const ShadowEntry* shadow_top = thread.shadow_top;
  Address from = thread.regs[rsp];
  for (int depth = 0; depth < deepest_search && has_frame(context->called()); ++depth) {
    const Context& called = context->called();
    const Cell cell = traced_blocks.slot_of(called);
    analyser.grow();
    const Address return_address = called.site + called.call_length;
    Address slot = slot_in(analyser, cell);
    context = called.parent;
    if (capture::is_handed_over(called.origin)) {
      while (shadow_top->slot < from) ++shadow_top;
      // The frames of the context that handed the work over may lie on another thread's stack, so
      // the walk goes on with the runtime's function that made the call.
      context = shadow_top->context;
      slot = context != nullptr ? shadow_top->slot : 0;
    } else if (slot < from || !holds_word(slot, return_address)) {
      slot = search(from, return_address);
    }
    if (slot == 0) return;
    analyser.at<PointCell>(cell).strides.note(slot);
    from = slot + sizeof(Address);
  }
}

std::optional<capture::AddressSample> locate_in_frame(Address address, CodePosition position,
                                                      TracedBlocks& traced_blocks,
                                                      const TraceAnalyser& own,
                                                      std::span<const TraceAnalyser* const> all) {
  if (const auto found = search_callers(address, position, traced_blocks, own)) return found;
  const Context* region = position.context;
  while (region != nullptr && !capture::is_handed_over(region->origin)) region = region->parent;
  if (region == nullptr) return std::nullopt;
  for (const TraceAnalyser* other : all)
    if (const auto found = search_callers(address, {region->parent, 0, 0}, traced_blocks, *other))
      return found;
  return std::nullopt;
}

}  // namespace eaves::engine
