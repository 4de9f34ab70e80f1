// Reads the records of a trace buffer (traced_block.hpp).
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "engine/clients/memory_tracing/traced_block.hpp"

namespace eaves::engine {

using TraceWords = std::span<const std::uint64_t>;

// A thread's cells.
struct Cells {
  Address base;

  [[nodiscard]] capture::PointCell& of(const Point& point) const {
    return *pointer_to<capture::PointCell>(base + point.cell);
  }
  [[nodiscard]] capture::BlockCell& of(const TracedBlock& traced_block) const {
    return *pointer_to<capture::BlockCell>(base + traced_block.cell);
  }
};

inline const TracedBlock& traced_block_of(const std::uint64_t* record) {
  return *pointer_to<const TracedBlock>(*record);
}
inline bool is_event(const std::uint64_t* record) {
  return traced_block_of(record).event != TraceEvent::none;
}

inline std::uint64_t active_lanes(const Point& point, std::uint64_t mask) {
  return mask & memory::Hierarchy::mask_of(point.lanes);
}

// A bit for each byte that a masked access reads or writes.
inline std::uint64_t active_bytes(const Point& point, std::uint64_t mask) {
  using memory::Hierarchy;
  std::uint64_t lanes = active_lanes(point, mask);
  if (point.is_packed) lanes = Hierarchy::mask_of(std::popcount(lanes));
  if (point.lane_bytes == 1) return lanes;
  std::uint64_t bytes = 0;
  for (; lanes != 0; lanes &= lanes - 1)
    bytes |= Hierarchy::mask_of(point.lane_bytes) << (point.lane_bytes * std::countr_zero(lanes));
  return bytes;
}

// The address that one lane of a gather accesses.
inline Address lane_address(const Point& point, const std::uint64_t* words, std::uint64_t lane) {
  const Address indices = word(words + 2);
  const std::int64_t index = point.index_bytes == 4 ? pointer_to<std::int32_t>(indices)[lane]
                                                    : pointer_to<std::int64_t>(indices)[lane];
  return words[0] + word(index) * point.scale;
}

// Calls visit(traced_block, words) for each record, with the words of its first Point.
void for_each_record(TraceWords trace, auto visit) {
  const std::uint64_t* const end = trace.data() + trace.size();
  for (const std::uint64_t* words = trace.data(); words < end;) {
    const TracedBlock& traced_block = traced_block_of(words);
    visit(traced_block, words + trace_buffer::head_words);
    words += traced_block.words;
  }
}

// Calls visit(address) for each active lane of a gather, and once for any other access.
void for_each_address(const Point& point, const std::uint64_t* words, auto visit) {
  if (point.form != Point::Form::gather) return visit(words[0]);
  for (std::uint64_t lanes = active_lanes(point, words[1]); lanes != 0; lanes &= lanes - 1)
    visit(lane_address(point, words, std::countr_zero(lanes)));
}

// Outside exact mode, a repeated access of this length is estimated, not modelled line by line.
constexpr std::uint64_t longest_modelled_repeat = 256 * kib;

}  // namespace eaves::engine
