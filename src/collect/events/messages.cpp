#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "collect/events/thread_record.hpp"

namespace eaves::collect {
namespace {

bool only_starts(const Event& event) {
  return event.has(Event::starts) && !event.has(Event::completes);
}
bool only_completes(const Event& event) {
  return event.has(Event::completes) && !event.has(Event::starts);
}

template <typename Visit>
void for_each_message(std::vector<ThreadRecord>& threads, Visit visit) {
  for (ThreadRecord& thread : threads)
    for (Event& event : thread.events)
      if (event.is_message()) visit(thread, event);
}

using Starts = std::unordered_map<std::uint32_t, Event*>;  // by request

Starts starts_in(std::vector<ThreadRecord>& threads) {
  Starts starts;
  for_each_message(threads, [&](ThreadRecord&, Event& event) {
    if (only_starts(event) && event.request != 0) starts[event.request] = &event;
  });
  return starts;
}

void restore_starts(std::vector<ThreadRecord>& threads) {
  const Starts starts = starts_in(threads);
  for (ThreadRecord& thread : threads) {
    if (!thread.thinning.is_on()) continue;
    std::vector<Event>& events = thread.events;
    const std::size_t kept = events.size();
    for (std::size_t i = 0; i < kept; ++i) {
      Event start = events[i];
      if (start.kind != Event::Kind::receive || !only_completes(start) || start.other == 0 ||
          starts.contains(start.request))
        continue;
      start.begin = start.end = start.other;
      start.place = 0;
      start.flags = Event::starts | Event::is_inferred;
      events.push_back(start);
    }
    if (events.size() != kept) std::ranges::stable_sort(events, {}, &Event::end);
  }
}

}  // namespace

void number_messages(std::vector<ThreadRecord>& threads) {
  restore_starts(threads);
  const Starts starts = starts_in(threads);
  std::vector<std::pair<Event*, const Event*>> completions;  // with their starts
  for_each_message(threads, [&](ThreadRecord&, Event& event) {
    const auto found = only_completes(event) ? starts.find(event.request) : starts.end();
    if (found == starts.end()) return;
    Event& start = *found->second;
    // An MPI may give one handle to all sends that were over at once.
    if (start.has(Event::is_awaited)) return void(event.kind = Event::Kind::call);
    start.flags |= Event::is_awaited;
    start.peer = event.peer;
    start.tag = event.tag;
    start.bytes = event.bytes;
    start.sequence = event.sequence;
    completions.emplace_back(&event, &start);
  });

  // MPI matches the messages of a channel in the order in which their ends were started.
  std::vector<Event*> order;
  for_each_message(threads, [&](ThreadRecord&, Event& event) {
    if (event.has(Event::starts) && event.peer != no_peer) order.push_back(&event);
  });
  if (!std::ranges::is_sorted(order, {}, &Event::begin))
    std::ranges::stable_sort(order, {}, &Event::begin);
  std::map<std::tuple<bool, std::uint32_t, std::int32_t, std::int32_t>, std::uint32_t> counts;
  for (Event* event : order) {
    std::uint32_t& count =
        counts[{event->kind == Event::Kind::send, event->communicator, event->peer, event->tag}];
    event->ordinal = count;
    if (event->kind != Event::Kind::probe) ++count;
  }
  for (const auto& [completion, start] : completions) completion->ordinal = start->ordinal;
}

void join_polling(ThreadRecord& thread) {
  std::vector<Event>& events = thread.events;
  const auto moments_until = [&](std::int64_t ticks) {
    return std::ranges::upper_bound(thread.moments, ticks, {}, &ThreadRecord::Moment::ticks);
  };
  const auto is_one_series = [&](const Event& polling, const Event& next) {
    if (!polling.has(Event::is_polling) || polling.place != next.place) return false;
    const auto first = moments_until(polling.end);
    const auto between = moments_until(next.begin) - first;
    return between == 0 || (between == 1 && first->kind == capture::Moment::Kind::running);
  };
  std::size_t kept = 0;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (kept != 0 && is_one_series(events[kept - 1], events[i])) {
      const Event polling = events[--kept];
      for (EventSum& sum : thread.sums) {
        if (sum.place != polling.place || sum.kind != Event::Kind::call) continue;
        sum.time += events[i].begin - polling.end;
        break;
      }
      for (std::size_t j = i; j < events.size() && (j == i || events[j - 1].has(Event::continues));
           ++j)
        events[j].begin = polling.begin;
      if (events[i].kind == Event::Kind::call) events[i].flags |= Event::is_polling;
    }
    events[kept++] = events[i];
  }
  events.resize(kept);
}

}  // namespace eaves::collect
