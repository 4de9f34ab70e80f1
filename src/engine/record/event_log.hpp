// Logs one thread's events (base/event.hpp) in a mapped file, within the budget of the process.
//
// A caller first asks has_room(), and if the answer is no, calls make_room() with the engine's lock
// held. All other functions can run on the fast path. The file is made when it is first needed.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "capture/event_file.hpp"
#include "capture/event_packing.hpp"
#include "engine/core/branch_hints.hpp"
#include "engine/record/growing_file.hpp"
#include "engine/record/journal.hpp"

namespace eaves::engine {

// The room for events that the threads of a process share. It is under the engine's lock.
struct EventBudget {
  std::uint64_t events = 0;  // none if events are not wanted
  std::uint64_t taken = 0;
  std::uint32_t large_logs = 0;  // that have outgrown their first room
};

class EventLog {
 public:
  // A call that completes more operations than this is logged without the further ones.
  static constexpr std::uint32_t most_per_call = format::most_staged_events;

  void prepare(Journal& journal, EventBudget& budget, std::uint32_t thread, Range room);
  void close();

  [[nodiscard]] bool is_wanted() const { return is_wanted_; }
  // One more event is allowed for, which is the pending one.
  [[nodiscard]] bool has_room(std::uint32_t events) const { return usually(events < free_); }
  void make_room(std::uint32_t events);

  [[nodiscard]] Event& pending() const { return header().pending; }

  // The thread enters a call or a wait.
  void begin(Event::Kind kind, capture::ContextId context, std::int64_t now) {
    if (rarely(pending().end != 0)) finish(pending().end);
    pending() = {.begin = now, .place = context.index, .kind = kind};
  }
  // The same for a test, which continues the one before if that has just failed.
  void begin_test(capture::ContextId context, std::int64_t now) {
    Event& last = pending();
    if (last.kind != Event::Kind::call || now - last.end > longest_poll_gap) {
      polls_ = 0;
      return begin(Event::Kind::call, context, now);
    }
    last.end = 0;
    last.place = context.index;
    if (++polls_ == long_polling) last.flags = Event::is_polling;
  }
  // Adds an operation to the pending call, whose times, place and weight it will get.
  void stage(Event operation) {
    operation.place = operation.level = operation.weight = 0;
    const capture::EventWords words = capture::words_of(operation);
    capture::EventWords& staged = staged_events()[staged_++];
    --free_;
#pragma GCC unroll 6
    for (std::size_t i = first_staged_word; i < words.size(); ++i) staged[i] = words[i];
  }
  [[nodiscard]] std::uint32_t staged() const { return staged_; }
  // Logs the pending call or wait.
  void finish(std::int64_t now) {
    Event& call = pending();
    call.end = now;
    add(call);
    call.kind = Event::Kind::none;
    call.end = 0;
  }

  // Logs `call`, or else the operations that were staged for it.
  void add(Event call) {
    if (staged_ == 0) {
      call.sequence = ++sequence_;
      stage(call);
    }
    const std::span operations(staged_events(), std::exchange(staged_, 0));
    EventSum& sum = sum_of(call.place, call.kind);
    sum.add(call.duration());
    const std::uint8_t weight = weigh(call);
    if (header().thinning.is_on() && !is_kept(operations, weight)) {
      free_ += std::ssize(operations);
      return;
    }
    std::byte* out = packed() + header().packed_bytes;
    std::size_t sort = first_sort_of(sum);
    const auto pack = [&](const capture::EventWords& operation, std::uint8_t flags) {
      capture::EventWords words = capture::words_of({.begin = call.begin,
                                                     .end = call.end,
                                                     .place = call.place,
                                                     .peer = 0,
                                                     .flags = flags,
                                                     .weight = weight});
#pragma GCC unroll 6
      for (std::size_t i = first_staged_word; i < words.size(); ++i) words[i] |= operation[i];
      out = packer_.pack(words, sort++, out);
    };
    for (std::size_t i = 0; rarely(i + 1 < operations.size()); ++i)
      pack(operations[i], Event::continues);
    pack(operations.back(), 0);
    publish(out);
  }

  // The thread's named regions are now those of `context`, or with none, it has left them all.
  void change_regions(capture::ContextId context, std::int64_t now);

  EventSum& sum_of(std::uint32_t place, Event::Kind kind) {
    EventSum* const sums = first_sum();
    std::uint16_t& chain = header().sum_chains[place % header().sum_chains.size()];
    for (std::uint16_t link = chain; usually(link != 0); link = sums[link - 1].next)
      if (usually(sums[link - 1].place == place) && usually(sums[link - 1].kind == kind))
        return sums[link - 1];
    // When the table is full, further calls are summed with those of its first place.
    if (header().sums == format::most_event_sums) return sums[0];
    EventSum& added = sums[header().sums] = {.place = place, .kind = kind, .next = chain};
    chain = static_cast<std::uint16_t>(++header().sums);
    return added;
  }

 private:
  // In ticks: about 0.3 µs, which is a few times what the engine takes from one call to the next.
  static constexpr std::int64_t longest_poll_gap = 1000;
  static constexpr std::size_t first_staged_word = offsetof(Event, other) / 8;
  static constexpr std::uint32_t long_polling = 256;
  // In ticks. Times of up to a microsecond or so share one weight, so that their jitter does not
  // make like events differ.
  static constexpr std::int64_t lightest = 4095;

  [[nodiscard]] format::EventsHeader& header() const {
    return *pointer_to<format::EventsHeader>(area_.begin + format::events_header_offset);
  }
  [[nodiscard]] EventSum* first_sum() const {
    return pointer_to<EventSum>(area_.begin + format::event_sums_offset);
  }
  // The calls of a loop have neighbouring sums. So its events get different sorts, if each call has
  // one or two, or if only the last call has more.
  [[nodiscard]] std::size_t first_sort_of(const EventSum& sum) const {
    return 2 * (&sum - first_sum());
  }
  [[nodiscard]] capture::EventWords* staged_events() const {
    return pointer_to<capture::EventWords>(area_.begin + format::staged_events_offset);
  }
  [[nodiscard]] std::byte* packed() const {
    return pointer_to<std::byte>(area_.begin + format::events_offset);
  }
  // A long gap gives its weight to the next few calls, one of which may be what others await.
  std::uint8_t weigh(const Event& call) {
    weight_ = std::max({weight_ - (weight_ >> 2), call.duration(), call.begin - last_end_});
    last_end_ = call.end;
    if (weight_ <= lightest) return std::bit_width(word(lightest));
    return static_cast<std::uint8_t>(std::bit_width(word(weight_)));
  }
  [[nodiscard]] bool is_kept(std::span<const capture::EventWords> operations,
                             std::uint8_t weight) const {
    for (const capture::EventWords& operation : operations)
      if (header().thinning.keeps(level_of(std::bit_cast<Event>(operation)), weight)) return true;
    return false;
  }
  // Lets the log reach up to `end`.
  void publish(const std::byte* end) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    header().packed_bytes = static_cast<std::uint32_t>(end - packed());
  }
  [[nodiscard]] std::uint64_t logged() const { return room_ - free_ - staged_; }
  void resize(std::uint64_t room);
  void thin_out(std::uint64_t room);

  Journal* journal_ = nullptr;
  EventBudget* budget_ = nullptr;
  std::uint32_t thread_ = 0;
  Range area_;
  GrowingFile file_;
  std::uint64_t room_ = 0;    // for events; 0 until there is a file
  std::int64_t free_ = 0;     // the room that neither logged nor staged events take
  std::uint32_t staged_ = 0;  // events of the pending call
  std::uint32_t sequence_ = 0;
  std::uint32_t polls_ = 0;
  std::int64_t last_end_ = 0;
  std::int64_t weight_ = 0;
  bool is_wanted_ = false;
  bool is_large_ = false;
  capture::EventPacker packer_;
};

}  // namespace eaves::engine
