#include "collect/events/event_collector.hpp"

#include <algorithm>
#include <functional>

namespace eaves::collect {
namespace {

// What it takes to call a function and to take a free lock there.
constexpr double free_lock_ns = 15;
// A stored sample takes less than this, and samples may have a quarter of the budget.
constexpr std::size_t stored_sample_bytes = 12;

template <typename Row>
void append_rows(std::vector<Row>& rows, std::vector<Row>& more) {
  if (rows.empty()) return rows.swap(more);
  rows.insert(rows.end(), more.begin(), more.end());
}

// A lock that was taken too often to be followed.
struct SampledLock {
  std::uint32_t place = 0;
  std::map<std::uint32_t, std::int64_t> calls;  // by thread
};

// Adds a wait for each sample that fell in the lock outside all events. The holder is not known,
// so the other threads that took the lock are blamed in turn.
void add_sampled_waits(ThreadRecord& thread, const SampledLock& lock, double ns_per_tick,
                       const std::function<bool(std::uint32_t place)>& is_in_lock) {
  std::vector<std::int32_t> others;
  for (const auto& [other, calls] : lock.calls)
    if (other != thread.thread) others.push_back(static_cast<std::int32_t>(other));
  if (others.empty()) return;
  std::vector<Event> waits;
  EventSum sum{lock.place, Event::Kind::lock};
  auto event = thread.events.begin();
  std::int64_t known_until = thread.begin;
  for (const auto& [ticks, blocked_ns, place, kind] : thread.moments) {
    for (; event != thread.events.end() && (event->encloses() || event->end < ticks); ++event)
      if (!event->encloses()) known_until = std::max(known_until, event->end);
    const std::int64_t begin = std::exchange(known_until, std::max(known_until, ticks));
    if (begin >= ticks || !is_in_lock(place) ||
        (event != thread.events.end() && event->begin < ticks))
      continue;
    const auto blocked = static_cast<std::int64_t>(static_cast<double>(blocked_ns) / ns_per_tick);
    waits.push_back({.begin = blocked != 0 ? std::max(begin, ticks - blocked) : begin,
                     .end = ticks,
                     .place = lock.place,
                     .peer = others[waits.size() % others.size()],
                     .kind = Event::Kind::lock,
                     .flags = Event::is_inferred,
                     .level = Event::highest_level});
    sum.add(waits.back().duration());
  }
  if (waits.empty()) return;
  const double free_ticks =
      static_cast<double>(lock.calls.at(thread.thread)) * free_lock_ns / ns_per_tick;
  const double waiting = std::max(1 - free_ticks / static_cast<double>(sum.time), 0.0);
  for (Event& wait : waits)
    wait.other =
        wait.begin + static_cast<std::int64_t>(waiting * static_cast<double>(wait.duration()));
  append_rows(thread.events, waits);
  std::ranges::stable_sort(thread.events, {}, &Event::end);
  thread.sums.push_back(sum);
}

}  // namespace

std::uint32_t EventCollector::place_of(profile::NodeId node) {
  const auto [known, is_new] = places_.try_emplace(node, nodes().size());
  if (is_new) nodes().push_back(node.index);
  return known->second;
}

void EventCollector::add_thread(const capture::ThreadCounts& counts, profile::ThreadId thread,
                                Counter& counter) {
  if (!is_wanted() || counts.moments.empty()) return;
  const profile::Thread& identity = profile_.threads[thread];
  image_.resize(identity.number + 1);
  ThreadRecord& record = image_.back();
  record.thread = thread.index;
  record.pid = identity.pid;
  record.begin = record.end = counts.moments.front().ticks;
  for (const capture::Moment& moment : counts.moments) {
    const bool has_place = moment.kind != capture::Moment::Kind::start;
    record.end = std::max(record.end, moment.ticks);
    record.moments.push_back(
        {record.end, moment.blocked_ns,
         has_place ? place_of(counter.place_of(moment.context, moment.instruction).node) : 0,
         moment.kind});
  }
  record.end = std::max(record.end, counts.latest.ticks);
  measure_clock(counts);
}

// A thread may have lost its core between reading the two clocks, so the median of a few counts.
void EventCollector::measure_clock(const capture::ThreadCounts& counts) {
  constexpr std::size_t most_pairs = 5;
  const std::vector<capture::Moment>& moments = counts.moments;
  if (counts.latest.ticks - moments.front().ticks <= measured_ticks_) return;
  measured_ticks_ = counts.latest.ticks - moments.front().ticks;
  std::vector<double> rates;
  for (std::size_t i = 0; i == 0 || (i < most_pairs && 4 * i < moments.size()); ++i) {
    const capture::Moment& last = i == 0 ? counts.latest : moments[moments.size() - 1 - i];
    rates.push_back(static_cast<double>(last.ns - moments[i].ns) /
                    static_cast<double>(std::max<std::int64_t>(last.ticks - moments[i].ticks, 1)));
  }
  std::ranges::sort(rates);
  encoder_.header.ns_per_tick = std::clamp(rates[rates.size() / 2], 0.01, 4.0);
}

void EventCollector::close_image(const capture::Capture& capture, Counter& counter) {
  std::int64_t end = 0;
  for (const ThreadRecord& thread : image_) end = std::max(end, thread.end);
  for (std::uint32_t number = 0; number < image_.size() && capture.events_of; ++number) {
    ThreadRecord& thread = image_[number];
    if (thread.moments.empty()) continue;
    static_cast<capture::ThreadEvents&>(thread) = capture.events_of(number, end);
    adopt(thread, capture, counter);
  }
  // Each process has kept within the budget, but there may be many.
  if (is_wanted() && events_ > request_->budget_bytes / sizeof(Event)) {
    catalog_.note("The events of later processes are left out; --event-budget makes more room.");
    for (ThreadRecord& thread : image_) static_cast<capture::ThreadEvents&>(thread) = {};
  }
  number_messages(image_);
  for (ThreadRecord& thread : std::exchange(image_, {})) {
    if (thread.moments.empty()) continue;
    events_ += thread.events.size();
    join_polling(thread);
    // A thread goes on after an exec.
    const auto [known, is_new] = threads_.try_emplace(thread.thread, std::move(thread));
    if (is_new) continue;
    ThreadRecord& before = known->second;
    before.end = std::max(before.end, thread.end);
    if (thread.thinning.is_on()) before.thinning = thread.thinning;
    append_rows(before.moments, thread.moments);
    append_rows(before.events, thread.events);
    append_rows(before.sums, thread.sums);
    std::ranges::stable_sort(before.events, {}, &Event::end);
  }
}

// Replaces the engine's numbers for contexts, threads and communicators by those of the result.
void EventCollector::adopt(ThreadRecord& thread, const capture::Capture& capture,
                           Counter& counter) {
  std::unordered_map<std::uint32_t, std::uint32_t> known;
  const auto place_for = [&](std::uint32_t index) {
    const auto [found, is_new] = known.try_emplace(index);
    const capture::ContextId context{index};
    if (is_new) {
      const Address entry = capture.routines[capture.contexts[context].routine].entry;
      found->second = place_of(counter.place_of(context, entry).node);
    }
    return found->second;
  };
  for (EventSum& sum : thread.sums) sum.place = place_for(sum.place);
  for (Event& event : thread.events) {
    event.place = place_for(event.place);
    thread.begin = std::min(thread.begin, event.begin);
    thread.end = std::max(thread.end, event.end);
    if (event.is_mpi()) {
      event.communicator = communicator_of(capture, event.communicator);
    } else if (event.peer != no_peer) {
      const auto number = static_cast<std::size_t>(event.peer);
      const bool is_known = number < image_.size() && !image_[number].moments.empty();
      event.peer = is_known ? static_cast<std::int32_t>(image_[number].thread) : no_peer;
    }
    // These have served only to choose the events that were kept.
    if (!event.is_message() && event.kind != Event::Kind::collective)
      event.sequence = event.tag = 0;
    if (!thread.thinning.is_on() && event.level != Event::highest_level) event.level = 0;
  }
}

std::uint32_t EventCollector::communicator_of(const capture::Capture& capture,
                                              std::uint32_t index) {
  if (index == 0 || index > capture.communicators.size()) return 0;
  const auto [id, group] = capture.communicators[index - 1];
  std::vector<trace::Communicator>& all = encoder_.header.communicators;
  const auto [known, is_new] = communicators_.try_emplace(id, all.size());
  if (is_new) all.push_back({id, capture.groups[group]});
  return known->second;
}

// Where several MPI processes ran beneath one `eaves`, their ranks cannot be told apart.
void EventCollector::note_mpi_span() {
  trace::RankHeader& header = encoder_.header;
  int processes = 0;
  for (const auto& [id, thread] : threads_) {
    for (const Event& event : thread.events) {
      if (event.kind == Event::Kind::init && ++processes == 1) header.initialised = event.end;
      if (event.kind == Event::Kind::finalize) header.finalising = event.begin;
    }
  }
  if (processes == 1) return;
  header.initialised = header.finalising = 0;
  for (auto& [id, thread] : threads_) {
    for (Event& event : thread.events)
      if (event.is_mpi())
        event = {.begin = event.begin,
                 .end = event.end,
                 .place = event.place,
                 .kind = Event::Kind::call};
  }
}

void EventCollector::infer_lock_waits() {
  std::map<profile::NodeId, SampledLock> locks;
  for (const auto& [id, thread] : threads_)
    for (const EventSum& sum : thread.sums)
      if (sum.is_sampled) locks[{nodes()[sum.place]}].place = sum.place;
  if (locks.empty()) return;
  for (const profile::Tally& tally : profile_.tallies) {
    const auto lock = tally.calls != 0 ? locks.find(tally.node) : locks.end();
    if (lock != locks.end() && threads_.contains(tally.thread.index))
      lock->second.calls[tally.thread.index] = tally.calls;
  }
  for (const auto& entry : locks) {
    const auto is_in_lock = [&](std::uint32_t place) {
      profile::NodeId node{nodes()[place]};
      while (node && node > entry.first) node = profile_.nodes[node].parent;
      return node == entry.first;
    };
    for (const auto& [thread, calls] : entry.second.calls)
      add_sampled_waits(threads_[thread], entry.second, encoder_.header.ns_per_tick, is_in_lock);
  }
}

void EventCollector::encode() {
  if (threads_.empty()) return;
  note_mpi_span();
  infer_lock_waits();
  const std::size_t most_samples =
      std::max<std::size_t>(request_->budget_bytes / 4 / stored_sample_bytes / threads_.size(), 16);
  for (auto& [id, thread] : std::exchange(threads_, {})) {
    encoder_.add_thread({id, thread.pid, thread.begin, thread.end, thread.thinning, thread.sums},
                        samples_of(thread, encoder_.header.ns_per_tick, most_samples),
                        thread.events);
  }
}

void EventCollector::finish() {
  if (encoder_.header.threads.empty()) return;
  encoder_.header.clock = request_->clock;
  request_->bytes = encoder_.bytes();
}

}  // namespace eaves::collect
