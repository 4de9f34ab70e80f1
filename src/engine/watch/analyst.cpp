#include "engine/watch/analyst.hpp"

#include <sys/mman.h>

#include <bit>
#include <numeric>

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

}  // namespace

Analyst::Analyst(Thread& thread, const Stretches& stretches, const Journal& journal,
                 const memory::Geometry& geometry)
    : thread_(thread),
      stretches_(stretches),
      journal_(journal),
      cells_(word(&thread) + cells_offset),
      trail_{word(&thread) + trail::begin, word(&thread) + trail::end + trail::margin},
      caches_(geometry) {
  if (!map_fresh(trail_, PROT_READ | PROT_WRITE))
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

[[gnu::flatten]] void Analyst::analyse(const Sight& sight) {
  if (thread_.trail_cursor == empty_trail) return;
  grow();
  const auto* words = pointer_to<const std::uint64_t>(trail_.begin);
  const auto* const end = words + (thread_.trail_cursor - empty_trail) / sizeof *words;
  words_ += end - words;
  thread_.trail_cursor = empty_trail;

  const std::size_t settled = caches_.settled();
  const std::uint64_t burst = burst_;
  const Address cells = cells_;
  const WatchedLoop* last_loop = last_loop_;
  while (words < end) {
    const Stretch& stretch = *pointer_to<const Stretch>(words[0]);
    const Address stack_pointer = words[1];
    words += trail::head_words;

    auto& loop = *pointer_to<LoopCell>(cells + stretch.loop->cell);
    if (stretch.at_header) {
      const bool enters =
          last_loop != stretch.loop && last_loop != nullptr && !stretch.loop->holds(last_loop);
      loop.trips.pass(enters, burst);
    }
    last_loop = stretch.loop;

    for (const Point& point : stretch.points) {
      if (!point.is_simple) [[unlikely]] {
        follow(point, words, loop);
        words += point.words;
        continue;
      }
      auto& cell = *pointer_to<PointCell>(cells + point.cell);
      const Address address = *words++;
      cell.strides.see(address, loop.trips, burst);
      caches_.access(address, point.bytes, point.mask, point.writes,
                     {cell.traffic, loop.footprint});
    }

    auto& cell = *pointer_to<StretchCell>(cells + stretch.cell);
    ++cell.executions[settled];
    if (--cell.until_sighting <= 0) [[unlikely]] {
      cell.until_sighting = next_sighting(cell);
      sight(stretch, stack_pointer);
    }
  }
  last_loop_ = last_loop;
}

void Analyst::follow(const Point& point, const std::uint64_t* words, LoopCell& loop) {
  auto& cell = at<PointCell>(point.cell);
  const memory::Account account{cell.traffic, loop.footprint};
  const Address address = words[0];
  if (point.form == Form::gather) return follow_gather(point, words, account);
  if (point.is_plumbing)
    cell.strides.note(address);
  else
    cell.strides.see(address, loop.trips, burst_);

  if (point.form == Form::plain) {
    caches_.access(address, point.bytes, point.mask, point.writes, account);
  } else if (point.form == Form::streaming) {
    caches_.stream(address, point.bytes, account);
  } else if (point.form == Form::repeated) {
    if (words[1] != 0) caches_.access_lines(address, words[1] * point.bytes, point.writes, account);
  } else if (const std::uint64_t lanes = active_lanes(point, words[1])) {
    // From the first active lane to the last.
    const std::uint64_t lane_bytes = std::max(point.bytes / point.lanes, 1);
    const std::uint64_t first = std::countr_zero(lanes);
    const std::uint64_t bytes = (std::bit_width(lanes) - first) * lane_bytes;
    caches_.access(address + first * lane_bytes, bytes, memory::Hierarchy::mask_of(bytes),
                   point.writes, account);
  }
}

[[gnu::noinline]] void Analyst::follow_gather(const Point& point, const std::uint64_t* words,
                                              memory::Account account) {
  memory::Strides& strides = at<PointCell>(point.cell).strides;
  const Address indices = word(words + 2);
  Address address = strides.last();
  for (std::uint64_t lanes = active_lanes(point, words[1]); lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const std::int64_t index = point.index_bytes == 4 ? pointer_to<std::int32_t>(indices)[lane]
                                                      : pointer_to<std::int64_t>(indices)[lane];
    address = words[0] + word(index) * point.scale;
    caches_.access(address, point.bytes, point.mask, point.writes, account);
  }
  strides.note(address);
}

}  // namespace eaves::engine
