#include "collect/events/event_collector.hpp"

#include <algorithm>

namespace eaves::collect {
namespace {

// A stored sample takes less than this, and samples may have a quarter of the budget.
constexpr std::size_t stored_sample_bytes = 12;

template <typename Row>
void append_rows(std::vector<Row>& rows, std::vector<Row>& more) {
  if (rows.empty()) return rows.swap(more);
  rows.insert(rows.end(), more.begin(), more.end());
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
         moment.kind, moment.context, moment.instruction});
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
    if (!thread.moments.empty())
      static_cast<capture::ThreadEvents&>(thread) = capture.events_of(number, end);
  }
  infer_lock_waits(capture, image_, encoder_.header.ns_per_tick);
  for (ThreadRecord& thread : image_) adopt(thread, capture, counter);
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
    if (!event.is_message() && event.kind != Event::Kind::collective && !event.is_sampled_wait())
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

void EventCollector::encode() {
  if (threads_.empty()) return;
  note_mpi_span();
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
