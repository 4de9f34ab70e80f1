#include "engine/record/event_log.hpp"

#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace eaves::engine {
namespace {

constexpr std::uint64_t first_event_room = 256;

using EventHistogram = std::array<std::uint64_t, Event::highest_level + 2>;

// Returns the least index from which on `counts` add up to no more than `most`.
std::uint8_t least_within(const EventHistogram& counts, std::uint64_t most) {
  std::size_t least = counts.size();
  for (std::uint64_t sum = 0; least > 0 && (sum += counts[least - 1]) <= most;) --least;
  return static_cast<std::uint8_t>(least);
}

}  // namespace

void EventLog::prepare(Journal& journal, EventBudget& budget, std::uint32_t thread, Range room) {
  std::construct_at(this);
  journal_ = &journal;
  budget_ = &budget;
  is_wanted_ = budget.events != 0;
  thread_ = thread;
  area_ = room;
}

void EventLog::close() {
  if (std::exchange(room_, 0) != 0) file_.close();
  free_ = 0;
}

// A log grows until it has its share of the budget, or until others have taken the rest. Those give
// back what exceeds their share when they are full.
void EventLog::make_room(std::uint32_t events) {
  if (room_ == 0) {
    if (!file_.open(format::events_path(journal_->stem(), thread_), area_, 0,
                    format::events_offset))
      journal_->note("The events of a thread are missing, as they could not be written.");
    last_end_ = now_ticks();
    resize(first_event_room);
  }
  if (has_room(events)) return;
  if (!std::exchange(is_large_, true)) ++budget_->large_logs;
  const std::uint64_t wanted = 2 * (std::uint64_t{staged_} + events + 1);
  const std::uint64_t free = budget_->events - std::min(budget_->taken, budget_->events);
  const std::uint64_t most =
      std::max({std::min(budget_->events / budget_->large_logs, room_ + free), first_event_room,
                2 * wanted});
  if (logged() + wanted > most) thin_out(most);
  resize(std::max(std::min(most, 2 * room_), logged() + wanted));
}

// Pages that no event reaches take no memory.
void EventLog::resize(std::uint64_t room) {
  if (!file_.grow_to(word(packed() + room * capture::EventPacker::most_bytes) - area_.begin))
    journal_->report_loss();
  const std::uint64_t added = room - std::exchange(room_, room);
  budget_->taken += added;
  free_ += static_cast<std::int64_t>(added);
}

// Each of the two reasons to keep an event gets a quarter of the room.
[[gnu::flatten]] void EventLog::thin_out(std::uint64_t room) {
  const std::span<const std::byte> old(packed(), header().packed_bytes);
  EventHistogram levels{};
  EventHistogram weights{};
  capture::for_each_call(old, [&](std::span<const Event> call, std::uint8_t level) {
    levels[level] += call.size();
    weights[std::min(call.front().weight, Event::highest_level)] += call.size();
  });
  Thinning& thinning = header().thinning;
  thinning.least_level = std::max(thinning.least_level, least_within(levels, room / 4));
  thinning.least_weight = std::max(thinning.least_weight, least_within(weights, room / 4));
  packer_ = {};
  std::vector<std::byte> kept;
  std::size_t kept_events = 0;
  capture::for_each_call(old, [&](std::span<const Event> call, std::uint8_t level) {
    if (!thinning.keeps(level, call.front().weight)) return;
    kept_events += call.size();
    std::size_t sort = first_sort_of(sum_of(call.front().place, call.front().summed_as()));
    for (const Event& event : call) {
      std::array<std::byte, capture::EventPacker::most_bytes> bytes;
      kept.insert(kept.end(), bytes.data(),
                  packer_.pack(capture::words_of(event), sort++, bytes.data()));
    }
  });
  free_ += static_cast<std::int64_t>(logged() - kept_events);
  publish(packed());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  publish(std::ranges::copy(kept, packed()).out);
  const Address end = align_up(word(packed() + room * capture::EventPacker::most_bytes));
  if (const Address old_end = align_up(word(old.data() + old.size())); end < old_end)
    system_call(SYS_madvise, end, old_end - end, MADV_REMOVE);
}

void EventLog::change_regions(capture::ContextId context, std::int64_t now) {
  if (pending().kind == Event::Kind::call && pending().end != 0) finish(pending().end);
  const std::int64_t since = std::exchange(header().region_since, context ? now : 0);
  const std::uint32_t place = std::exchange(header().region_place, context.index);
  if (since != 0 && staged_ == 0)
    add({.begin = since, .end = now, .place = place, .kind = Event::Kind::region});
}

}  // namespace eaves::engine
