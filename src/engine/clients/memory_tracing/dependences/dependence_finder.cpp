#include "engine/clients/memory_tracing/dependences/dependence_finder.hpp"

#include <algorithm>
#include <bit>

#include "engine/clients/memory_tracing/trace_records.hpp"

namespace eaves::engine {

using dependence::Type;

static_assert(sizeof(capture::PointCell) >= 1U << capture::point_number_shift);
static_assert(most_cell_bytes >> capture::point_number_shift <
              1U << (Stamp::time_shift - Stamp::offset_bits));

DependenceFinder::DependenceFinder(Range room, Address cells, CellOf cell_of)
    : cells_(cells),
      cell_of_(std::move(cell_of)),
      table_room_{room.begin, align_up(room.begin + sizeof(Tables))},
      shadow_({table_room_.end, room.end}) {
  if (shadow_.is_usable() && map_fresh(table_room_, read_write))
    tables_ = pointer_to<Tables>(room.begin);
}

DependenceFinder::~DependenceFinder() {
  if (tables_ != nullptr) unmap(table_room_);
}

capture::LoopWatch& DependenceFinder::watch_of(const OpenLoop& open) const {
  return pointer_to<capture::LoopCell>(cells_ + open.loop->cell)->watch;
}

[[gnu::noinline]] void DependenceFinder::restart() {
  while (innermost_ != nullptr) close_loop(false);
  if (tables_ != nullptr) shadow_.clear();
  current_ = nullptr;
  last_stack_pointer_ = 0;
  time_ = 1;
}

void DependenceFinder::interrupt_loops() {
  for (const OpenLoop& open : open_loops()) watch_of(open).was_interrupted = true;
}

void DependenceFinder::forget(Range block) {
  if (innermost_ != nullptr) shadow_.forget(block);
}

std::span<OpenLoop> DependenceFinder::open_loops() const {
  if (innermost_ == nullptr) return {};
  return {tables_->loops.data(), innermost_ + 1};
}

void DependenceFinder::begin_period() {
  for (OpenLoop& open : open_loops()) open.begin_period();
}

void DependenceFinder::repeat_period(std::int64_t times) {
  for (OpenLoop& open : open_loops()) open.repeat_period(times);
}

bool DependenceFinder::wants_more() const {
  return std::ranges::any_of(open_loops(), [&](const OpenLoop& open) {
    const capture::LoopWatch& watch = watch_of(open);
    return open.iteration >= 2 && !watch.outgrew_shadow && watch.whole_entries == 0 &&
           watch.window < capture::enough_iterations;
  });
}

void DependenceFinder::update_watch(OpenLoop& open) {
  capture::LoopWatch& watch = watch_of(open);
  watch.iterations +=
      open.iteration + 1 - std::exchange(open.counted_iterations, open.iteration + 1);
  watch.instructions += instructions_ - std::exchange(open.counted_instructions, instructions_);
  watch.window = std::max(watch.window, open.iteration + 1 - open.first_held);
}

void DependenceFinder::close_loop(bool has_ended) {
  update_watch(*innermost_);
  if (has_ended && innermost_->is_whole) ++watch_of(*innermost_).whole_entries;
  innermost_ = innermost_ == tables_->loops.data() ? nullptr : innermost_ - 1;
}

[[gnu::noinline]] void DependenceFinder::change_loops(const TracedBlock& traced_block,
                                                      Address stack_pointer) {
  current_ = traced_block.loop;
  const TracedLoop* inner = current_;
  while (inner->depth > deepest_nest) inner = inner->outer;
  while (innermost_ != nullptr && !innermost_->loop->holds(inner)) close_loop(true);

  const std::uint32_t open_depth = innermost_ != nullptr ? innermost_->loop->depth : 0;
  if (inner->depth == open_depth) {
    if (traced_block.at_header && inner == current_ && innermost_ != nullptr)
      innermost_->next_iteration(++time_);
    return;
  }
  time_ += inner->depth - open_depth;
  innermost_ = &tables_->loops[inner->depth - 1];
  for (std::uint64_t time = time_; inner->depth > open_depth; inner = inner->outer, --time) {
    OpenLoop& open = tables_->loops[inner->depth - 1];
    const bool is_at_header = inner == current_ && traced_block.at_header;
    open.begin(*inner, time);
    open.stack_pointer = inner == current_ ? stack_pointer : 0;
    open.counted_iterations = is_at_header ? 0 : 1;
    open.counted_instructions = instructions_;
    open.is_whole = is_at_header && last_stack_pointer_ != 0;
    // A return leads into the middle of a loop only if the loop has called its own function.
    if (!is_at_header && last_stack_pointer_ != 0 && stack_pointer > last_stack_pointer_)
      watch_of(open).was_interrupted = true;
  }
  oldest_ = tables_->loops.front().entered << Stamp::time_shift;
}

[[gnu::noinline]] void DependenceFinder::account_for_losses() {
  const std::uint64_t lost = shadow_.take_lost_time();
  for (OpenLoop* open = tables_->loops.data(); open <= innermost_ && open->entered <= lost;
       ++open) {
    update_watch(*open);
    open->first_held = std::max(open->first_held, open->iteration - open->distance_to(lost) + 1);
    open->is_whole = false;
    watch_of(*open).outgrew_shadow = true;
  }
}

[[gnu::flatten]] void DependenceFinder::follow(const std::uint64_t* words,
                                               const std::uint64_t* end) {
  if (tables_ == nullptr) return;
  if (time_ + trace_buffer::margin * deepest_nest > Stamp::last_time) restart();
  while (words < end) {
    const TracedBlock& traced_block = traced_block_of(words);
    const Address stack_pointer = words[1];
    const std::uint64_t* word = words + trace_buffer::head_words;
    words += traced_block.words;

    if (traced_block.is_shared) [[unlikely]] {
      interrupt_loops();
    } else if (traced_block.loop != current_ || innermost_ == nullptr ||
               innermost_->loop != current_) {
      change_loops(traced_block, stack_pointer);
    } else if (traced_block.at_header) {
      innermost_->next_iteration(++time_);
    }
    last_stack_pointer_ = stack_pointer;
    if (innermost_ == nullptr) continue;
    if (traced_block.at_header) innermost_->stack_pointer = stack_pointer;
    instructions_ += traced_block.steps;

    position_.traced_block = &traced_block;
    position_.stack_pointer = stack_pointer;
    for (const Point& point : traced_block.points) {
      position_.point = &point;
      if (point.form != Point::Form::plain) [[unlikely]] {
        see_any(point, word);
      } else if (point.writes) {
        see<true>(point, *word, point.bytes, 0);
      } else if (!point.skips_strides) {  // what a function pops, it has pushed itself
        see<false>(point, *word, point.bytes, 0);
      }
      word += point.words;
    }
    if (shadow_.has_lost()) [[unlikely]]
      account_for_losses();
  }
  for (OpenLoop& open : open_loops()) update_watch(open);
}

[[gnu::noinline]] void DependenceFinder::see_any(const Point& point, const std::uint64_t* words) {
  if (point.form == Point::Form::gather) {
    for (std::uint64_t lanes = active_lanes(point, words[1]); lanes != 0; lanes &= lanes - 1) {
      const Address lane = std::countr_zero(lanes);
      see_part(point, lane_address(point, words, lane), point.bytes, lane * point.bytes);
    }
  } else if (point.form == Point::Form::masked) {
    for (std::uint64_t bytes = active_bytes(point, words[1]); bytes != 0;) {
      const Address first = std::countr_zero(bytes);
      const Address count = std::countr_one(bytes >> first);
      see_part(point, words[0] + first, count, first);
      bytes &= bytes + (std::uint64_t{1} << first);
    }
  } else {
    const Address bytes =
        point.form == Point::Form::repeated ? words[1] * point.bytes : point.bytes;
    shadow_.could_hold(bytes) ? see_part(point, words[0], bytes, 0) : shadow_.lose_all(time_);
  }
}

[[gnu::flatten, gnu::noinline]] void DependenceFinder::see_part(const Point& point, Address address,
                                                                Address bytes, Address offset) {
  point.writes ? see<true>(point, address, bytes, offset)
               : see<false>(point, address, bytes, offset);
}

template <bool writes>
inline void DependenceFinder::see(const Point& point, Address address, Address bytes,
                                  Address offset) {
  const std::uint64_t now =
      time_ << Stamp::time_shift | std::uint64_t{point.cell >> capture::point_number_shift}
                                       << Stamp::offset_bits;
  offset -= address;
  shadow_.for_each_cell(address, bytes, time_, [&](ShadowCell& cell, Address at) {
    const Stamp stamp{now | (at + offset) % (1U << Stamp::offset_bits)};
    if (!writes || point.reads) read(cell, stamp, at);
    if (writes) write(cell, stamp, at);
  });
}

inline const OpenLoop& DependenceFinder::loop_holding(Stamp earlier) const {
  const OpenLoop* open = innermost_;
  while (open->entered > earlier.time()) --open;
  return *open;
}

inline void DependenceFinder::read(ShadowCell& cell, Stamp now, Address address) {
  if (cell.write.bits >= oldest_) meet(Type::read_after_write, cell.write, now, address);
  std::array<Stamp, 4>& reads = cell.reads;
  const Stamp latest = std::exchange(reads[0], now);
  if (latest.bits < oldest_) return;
  const OpenLoop& open = loop_holding(latest);
  if (latest.time() >= open.current) return;
  // The latest read stands for all the others within this entry of its loop.
  if (reads[1].time() < open.entered && reads[1].bits >= oldest_) [[unlikely]] {
    if (reads[2].bits >= oldest_ && &loop_holding(reads[2]) != &loop_holding(reads[1]))
      reads[3] = reads[2];
    reads[2] = reads[1];
  }
  reads[1] = latest;
}

inline void DependenceFinder::write(ShadowCell& cell, Stamp now, Address address) {
  const bool was_written = cell.write.bits >= oldest_;
  if (was_written) meet(Type::write_after_write, cell.write, now, address);
  bool is_update = was_written && cell.write.point() == now.point();
  if (cell.reads[0].bits >= oldest_) {
    is_update = !meet(Type::write_after_read, cell.reads[0], now, address);
    for (std::size_t i = 1; i < cell.reads.size() && cell.reads[i].bits >= oldest_; ++i)
      meet(Type::write_after_read, cell.reads[i], now, address);
  }
  if (!is_update) {
    const capture::Conflict blind{0, now.point(), innermost_->loop->cell, Type::write_after_read};
    cell_of(blind, *innermost_->loop, address);
  }
  cell = {now};
}

// Returns whether a loop carries the conflict. Most conflicts are like an earlier one, and add
// nothing to its cell. A point lies in one nest, so with both points and offsets the loop is known
// by how far out it lies. That and the distance, as 0, 1 or more, choose a slot beside the hash's.
inline bool DependenceFinder::meet(Type type, Stamp earlier, Stamp now, Address address) {
  constexpr std::uint32_t distances = 3;
  static_assert(distances * deepest_nest <= std::tuple_size_v<decltype(Tables::exhausted)>);
  const std::uint64_t time = earlier.time();
  const OpenLoop* open = innermost_;
  std::uint32_t age = 0;
  for (; open->entered > time; --open) age += distances;
  const bool is_carried = time < open->current;
  age += (is_carried ? 1 : 0) + (time < open->previous ? 1 : 0);
  const std::uint64_t key =
      (earlier.place() << Stamp::time_shift | now.place()) << 2 | static_cast<std::uint64_t>(type);
  std::uint64_t& slot =
      tables_->exhausted[((hash_of(key) >> 20) + age) % tables_->exhausted.size()];
  // Shared code runs in any nest.
  if (slot != key && note(type, earlier, now, address) && !position_.traced_block->is_shared)
      [[unlikely]]
    slot = key;
  return is_carried;
}

// Returns whether conflicts like this one can add no more to its cell.
[[gnu::noinline]] bool DependenceFinder::note(Type type, Stamp earlier, Stamp now,
                                              Address address) {
  const OpenLoop& open = loop_holding(earlier);
  const bool is_carried = earlier.time() < open.current;
  // The frames of the functions that a loop calls are new in each iteration. The stack pointer is
  // that at the start of the block, which may have gone on to make a frame.
  constexpr Address largest_new_frame = 64 * kib;
  const Address stack_pointer = position_.stack_pointer;
  if (is_carried && stack_pointer < open.stack_pointer && address < open.stack_pointer &&
      address + largest_new_frame >= stack_pointer)
    return false;
  const int shift = &open == innermost_ ? now.offset() - earlier.offset() : 0;
  capture::ConflictCell* cell = cell_of({earlier.point(), now.point(), open.loop->cell, type,
                                         static_cast<std::int8_t>(shift), is_carried},
                                        *open.loop, address);
  if (cell == nullptr) {
    watch_of(open).was_interrupted = true;
    return true;
  }
  cell->read_offsets |= std::uint64_t{1}
                        << (type == Type::write_after_read ? earlier : now).offset();
  if (!is_carried) return true;
  cell->skips |= earlier.time() < open.previous;
  if (cell->distance != 1) {
    const std::int64_t distance = open.distance_to(earlier.time(), cell->distance);
    if (cell->distance == 0 || distance < cell->distance) cell->distance = distance;
  }
  return cell->distance <= 2;
}

inline capture::ConflictCell* DependenceFinder::cell_of(const capture::Conflict& conflict,
                                                        const TracedLoop& loop, Address address) {
  const std::uint64_t key =
      std::uint64_t{conflict.source} << 40 | std::uint64_t{conflict.sink} << 16 |
      std::uint64_t{static_cast<std::uint8_t>(conflict.shift_bytes)} << 8 |
      static_cast<std::uint64_t>(conflict.type) << 1 | std::uint64_t{conflict.is_carried};
  Known* const pair = &tables_->known[hash_of(key + conflict.loop) % tables_->known.size() & ~1U];
  if (pair[0].key == key && pair[0].loop == &loop) [[likely]]
    return pair[0].cell;
  if (pair[1].key == key && pair[1].loop == &loop) return pair[1].cell;
  pair[1] = pair[0];
  pair[0] = {key, &loop, cell_of_(conflict, position_, address)};
  return pair[0].cell;
}

}  // namespace eaves::engine
