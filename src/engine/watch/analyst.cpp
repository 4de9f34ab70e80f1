#include "engine/watch/analyst.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "engine/watch/stretches.hpp"

namespace eaves::engine {
namespace {

using capture::LoopCell;
using capture::PointCell;
using capture::StretchCell;
using Form = Point::Form;

constexpr auto empty_trail = -static_cast<std::int64_t>(trail::bytes);

// Sightings thin out, but never stop. The longest gap is prime, to keep out of step with the
// program.
std::int64_t next_sighting(const StretchCell& cell) {
  constexpr std::int64_t longest_gap = 16381;
  const std::int64_t so_far = std::reduce(cell.executions.begin(), cell.executions.end());
  return std::min(3 * so_far, longest_gap);
}

std::uint64_t active_lanes(const Point& point, std::uint64_t mask) {
  return mask & memory::Hierarchy::mask_of(point.lanes);
}

// A bit for each byte that a masked access reads or writes.
std::uint64_t active_bytes(const Point& point, std::uint64_t mask) {
  using memory::Hierarchy;
  std::uint64_t lanes = active_lanes(point, mask);
  if (point.is_packed) lanes = Hierarchy::mask_of(std::popcount(lanes));
  if (point.lane_bytes == 1) return lanes;
  std::uint64_t bytes = 0;
  for (; lanes != 0; lanes &= lanes - 1)
    bytes |= Hierarchy::mask_of(point.lane_bytes) << (point.lane_bytes * std::countr_zero(lanes));
  return bytes;
}

// Of a gather.
Address lane_address(const Point& point, const std::uint64_t* words, std::uint64_t lane) {
  const Address indices = word(words + 2);
  const std::int64_t index = point.index_bytes == 4 ? pointer_to<std::int32_t>(indices)[lane]
                                                    : pointer_to<std::int64_t>(indices)[lane];
  return words[0] + word(index) * point.scale;
}

}  // namespace

Analyst::Analyst(Thread& thread, const Stretches& stretches, const Journal& journal,
                 const memory::Geometry& geometry)
    : thread_(thread),
      stretches_(stretches),
      journal_(journal),
      cells_(word(&thread) + cells_offset),
      trail_{word(&thread) + trail::begin, word(&thread) + trail::end + trail::margin},
      caches_(geometry) {
  if (!map_fresh(trail_, read_write))
    give_up("there is no memory left for --access; raise 'ulimit -v' if it is set");
  const Range room{cells_, word(&thread) + Layout::watch_offset + Layout::watch_bytes};
  if (!ledger_.open(format::watched_path(journal.stem(), thread.number), room, 0, 16 * page_bytes))
    journal.report_loss();
  thread.trail_cursor = empty_trail;
}

Analyst::~Analyst() {
  ledger_.close();
  unmap(trail_);
}

void Analyst::grow() {
  if (!ledger_.grow_to(stretches_.cell_bytes())) journal_.report_loss();
}

void Analyst::begin_burst() {
  at<LoopCell>(stretches_.whole_thread().cell).trips.pass(false, ++burst_);
  caches_.forget_use();
  last_loop_ = nullptr;
  words_ = 0;
}

void Analyst::analyse(const Sight& sight) {
  if (thread_.trail_cursor == empty_trail) return;
  grow();
  const auto* words = pointer_to<const Word>(trail_.begin);
  const Word* const end = words + (thread_.trail_cursor - empty_trail) / sizeof(Word);
  words_ += end - words;
  thread_.trail_cursor = empty_trail;
  follow_strides(words, end, sight);
  follow_caches(words, end);
}

[[gnu::flatten]] void Analyst::follow_strides(const Word* words, const Word* end,
                                              const Sight& sight) {
  const std::size_t settled = caches_.settled();
  while (words < end) {
    const Stretch& stretch = *pointer_to<const Stretch>(words[0]);
    const Address stack_pointer = words[1];
    words += trail::head_words;
    if (stretch.is_shared) [[unlikely]] {
      words += stretch.words - trail::head_words;
      continue;
    }

    memory::Trips& trips = at<LoopCell>(stretch.loop_cell).trips;
    const WatchedLoop* last_loop = std::exchange(last_loop_, stretch.loop);
    if (stretch.at_header)
      trips.pass(
          last_loop != stretch.loop && last_loop != nullptr && !stretch.loop->holds(last_loop),
          burst_);

    if (stretch.is_plain) [[likely]] {
      for (const Point& point : stretch.points) {
        memory::Strides& strides = at<PointCell>(point.cell).strides;
        point.is_plumbing ? strides.note(*words++) : strides.see(*words++, trips, burst_);
      }
    } else {
      words = see_any(stretch, words);
    }

    auto& cell = at<StretchCell>(stretch.cell);
    ++cell.executions[settled];
    if (--cell.until_sighting <= 0) [[unlikely]] {
      cell.until_sighting = next_sighting(cell);
      sight(stretch, stack_pointer);
    }
    if (stretch.can_repeat && words < end && *words == word(&stretch))
      words = see_repeats(stretch, words, end);
  }
}

// Further turns of a loop that is one stretch, a point at a time. They stop short of a sighting.
[[gnu::noinline]] const Analyst::Word* Analyst::see_repeats(const Stretch& stretch,
                                                            const Word* words, const Word* end) {
  auto& cell = at<StretchCell>(stretch.cell);
  const std::size_t gap = stretch.words;
  const std::int64_t most = cell.until_sighting - 1;
  std::int64_t turns = 0;
  const Word* after = words;
  for (; turns < most && after < end && *after == word(&stretch); after += gap) ++turns;

  memory::Trips& trips = at<LoopCell>(stretch.loop_cell).trips;
  words += trail::head_words;
  for (const Point& point : stretch.points) {
    at<PointCell>(point.cell).strides.see_turns(words, gap, turns, trips);
    words += point.words;
  }
  trips.turn += turns;
  cell.executions[caches_.settled()] += turns;
  cell.until_sighting -= turns;
  return after;
}

[[gnu::noinline]] const Analyst::Word* Analyst::see_any(const Stretch& stretch, const Word* words) {
  for (const Point& point : stretch.points) {
    memory::Strides& strides = at<PointCell>(point.cell).strides;
    if (point.form == Form::gather) {
      const std::uint64_t lanes = active_lanes(point, words[1]);
      strides.note(lanes != 0 ? lane_address(point, words, std::bit_width(lanes) - 1)
                              : strides.last());
    } else if (point.is_plumbing) {
      strides.note(words[0]);
    } else {
      strides.see(words[0], at<LoopCell>(stretch.loop_cell).trips, burst_);
    }
    words += point.words;
  }
  return words;
}

[[gnu::flatten]] void Analyst::follow_caches(const Word* words, const Word* end) {
  while (words < end) {
    const Stretch& stretch = *pointer_to<const Stretch>(words[0]);
    words += trail::head_words;
    if (!stretch.is_plain) [[unlikely]] {
      words = model_any(stretch, words);
      continue;
    }
    memory::Footprint& footprint = at<LoopCell>(stretch.loop_cell).footprint;
    for (const Point& point : stretch.points) model(point, *words++, footprint);
  }
}

[[gnu::noinline]] const Analyst::Word* Analyst::model_any(const Stretch& stretch,
                                                          const Word* words) {
  memory::Footprint& footprint = at<LoopCell>(stretch.loop_cell).footprint;
  for (const Point& point : stretch.points) {
    const Address address = words[0];
    if (point.form == Form::plain) {
      model(point, address, footprint);
    } else if (point.form == Form::streaming) {
      caches_.stream(address, point.bytes, {at<PointCell>(point.cell).traffic, footprint});
    } else if (point.form == Form::repeated) {
      if (words[1] != 0) model_slowly(point, address, words[1] * point.bytes, footprint);
    } else if (point.form == Form::gather) {
      for (std::uint64_t lanes = active_lanes(point, words[1]); lanes != 0; lanes &= lanes - 1)
        model(point, lane_address(point, words, std::countr_zero(lanes)), footprint);
    } else {
      caches_.access_masked(address, active_bytes(point, words[1]), point.writes,
                            {at<PointCell>(point.cell).traffic, footprint});
    }
    words += point.words;
  }
  return words;
}

inline void Analyst::model(const Point& point, Address address, memory::Footprint& footprint) {
  if (!caches_.try_hit(address, point.bytes, point.mask, point.writes, footprint)) [[unlikely]]
    model_slowly(point, address, point.bytes, footprint);
}

inline void Analyst::model_slowly(const Point& point, Address address, std::uint64_t bytes,
                                  memory::Footprint& footprint) {
  caches_.access(address, bytes, point.writes, {at<PointCell>(point.cell).traffic, footprint});
}

}  // namespace eaves::engine
