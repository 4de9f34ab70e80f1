#include "capture/event_file.hpp"

#include <algorithm>
#include <cstring>

#include "capture/event_packing.hpp"
#include "capture/sparse_file.hpp"

namespace eaves::capture {
namespace {

template <typename Row>
std::vector<Row> rows_at(const SparseFile& file, std::size_t offset, std::size_t count) {
  const std::span<const std::uint8_t> bytes = file.head(offset);
  std::vector<Row> rows(std::min(count, bytes.size() / sizeof(Row)));
  std::ranges::copy(bytes.first(rows.size() * sizeof(Row)),
                    reinterpret_cast<std::uint8_t*>(rows.data()));
  return rows;
}

std::vector<Event> unpack_events(const SparseFile& file, std::size_t bytes) {
  const std::vector<std::byte> packed = rows_at<std::byte>(file, format::events_offset, bytes);
  std::vector<Event> events;
  for_each_call(packed, [&](std::span<const Event> call, std::uint8_t level) {
    for (const Event& event : call) events.emplace_back(event).level = level;
  });
  return events;
}

void add_unlogged(ThreadEvents& thread, Event event) {
  event.level = Event::highest_level;
  event.end = std::max(
      {event.end, event.begin, thread.events.empty() ? event.end : thread.events.back().end});
  thread.events.push_back(event);
  thread.sums.push_back({event.place, event.summed_as()});
  thread.sums.back().add(event.duration());
}

void add_pending(ThreadEvents& thread, Event pending, std::int64_t end) {
  const bool is_over = pending.end != 0;
  if (!is_over) pending.end = end;
  if (!is_over && pending.is_mpi()) pending.kind = Event::Kind::call;
  if (!is_over && !pending.is_mpi()) pending.other = end;
  add_unlogged(thread, pending);
  if (!is_over || pending.kind != Event::Kind::barrier) return;
  // The thread that opened the region is in the tag.
  add_unlogged(thread, {.begin = pending.end,
                        .end = end,
                        .other = end,
                        .place = pending.place,
                        .peer = pending.tag,
                        .kind = Event::Kind::idle});
}

}  // namespace

ThreadEvents read_events(const std::string& path, std::size_t contexts, std::int64_t end) {
  const SparseFile file(path);
  const auto headers = rows_at<format::EventsHeader>(file, format::events_header_offset, 1);
  if (headers.empty()) return {};
  const format::EventsHeader& header = headers.front();
  ThreadEvents thread{unpack_events(file, header.packed_bytes),
                      rows_at<EventSum>(file, format::event_sums_offset, header.sums),
                      header.thinning};
  if (header.pending.kind != Event::Kind::none) add_pending(thread, header.pending, end);
  if (header.region_since != 0) {
    add_unlogged(thread, {.begin = header.region_since,
                          .end = end,
                          .place = header.region_place,
                          .kind = Event::Kind::region});
  }

  // The program may have written over the log, and a snapshot is read while that changes.
  std::int64_t latest = 0;
  std::erase_if(thread.events, [&](const Event& event) {
    const bool is_sound = event.place < contexts && event.kind <= Event::Kind::region &&
                          event.begin > 0 && event.begin <= event.end && event.end >= latest &&
                          !event.is_sampled_wait();
    if (is_sound) latest = event.end;
    return !is_sound;
  });
  std::erase_if(thread.sums, [&](const EventSum& sum) {
    return sum.place >= contexts || sum.kind > Event::Kind::region;
  });
  return thread;
}

}  // namespace eaves::capture
