#include "trace/recording.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <concepts>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"

namespace eaves::trace {
namespace {

constexpr std::string_view file_magic = "Eaves events 1\n";
constexpr std::size_t longest_number = 10;
// No time is later, so that sums and differences of times cannot overflow.
constexpr std::int64_t latest_tick = std::int64_t{1} << 60;

// Numbers are in the variable-length form of LEB128, with the sign in their lowest bit.
void put_number(std::string& bytes, std::int64_t number) {
  std::uint64_t rest = static_cast<std::uint64_t>(number) << 1 ^ (number >> 63);
  for (; rest >= 0x80; rest >>= 7) bytes.push_back(static_cast<char>(rest | 0x80));
  bytes.push_back(static_cast<char>(rest));
}

// Gives zeros after the end of `bytes`, where `position` goes on growing.
std::int64_t take_number(std::string_view bytes, std::size_t& position) {
  std::uint64_t value = 0;
  for (int shift = 0; position++ < bytes.size() && shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes[position - 1]);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return static_cast<std::int64_t>(value >> 1 ^ -(value & 1));
}

std::int64_t wrapping_sum(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

// The one description of the header, for both writing and reading.
void visit_header(auto& field, auto& rank) {
  field.list(rank.clock, [&](auto& letter) { field(letter); });
  field(rank.ns_per_tick, rank.initialised, rank.finalising);
  field.list(rank.nodes, [&](auto& node) { field(node); });
  field.list(rank.communicators, [&](auto& communicator) {
    field(communicator.id);
    field.list(communicator.members, [&](auto& member) { field(member); });
  });
  field.list(rank.threads, [&](auto& thread) {
    field(thread.thread, thread.pid, thread.begin, thread.end, thread.thinning.least_level,
          thread.thinning.least_weight);
    field.list(thread.sums, [&](auto& sum) {
      field(sum.place, sum.kind, sum.is_sampled, sum.calls, sum.time, sum.least_time,
            sum.most_time);
    });
    for (auto* extent : {&thread.samples, &thread.events})
      field(extent->offset, extent->bytes, extent->count);
  });
}

struct HeaderWriter {
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }
  void put(double value) { put_number(bytes, std::bit_cast<std::int64_t>(value)); }
  void put(auto value) { put_number(bytes, static_cast<std::int64_t>(value)); }
  void list(const auto& rows, auto visit) {
    put(rows.size());
    for (const auto& row : rows) visit(row);
  }
};

struct HeaderReader {
  const RankFile& file;
  std::string_view bytes;
  std::size_t position = 0;

  void operator()(auto&... values) { (take(values), ...); }
  void take(double& value) { value = std::bit_cast<double>(take_number(bytes, position)); }
  template <typename T>
  void take(T& value) {
    value = static_cast<T>(take_number(bytes, position));
  }
  void list(auto& rows, auto visit) {
    std::size_t size = 0;
    take(size);
    file.check(position <= bytes.size() && size <= bytes.size() - position);
    rows.resize(size);
    for (auto& row : rows) visit(row);
  }
};

// A time in `other` is stored as its distance from the event's beginning.
bool has_other_time(const Event& event) {
  return event.kind != Event::Kind::collective && event.other != 0;
}

EventFields fields_of(const Event& event) {
  const bool is_time = has_other_time(event);
  return {event.flags * 2 + (is_time ? 1 : 0),
          event.ordinal,
          event.sequence,
          event.request,
          is_time ? event.other - event.begin : event.other,
          event.place,
          event.peer,
          event.tag,
          event.bytes,
          event.level,
          event.communicator};
}

void set_fields(Event& event, const EventFields& fields) {
  event.flags = static_cast<std::uint8_t>(fields[0] >> 1);
  event.ordinal = static_cast<std::uint32_t>(fields[1]);
  event.sequence = static_cast<std::uint32_t>(fields[2]);
  event.request = static_cast<std::uint32_t>(fields[3]);
  event.other = wrapping_sum(fields[4], (fields[0] & 1) != 0 ? event.begin : 0);
  event.place = static_cast<std::uint32_t>(fields[5]);
  event.peer = static_cast<std::int32_t>(fields[6]);
  event.tag = static_cast<std::int32_t>(fields[7]);
  event.bytes = fields[8];
  event.level = static_cast<std::uint8_t>(fields[9]);
  event.communicator = static_cast<std::uint32_t>(fields[10]);
}

constexpr int kind_bits = 4;

bool is_time(std::int64_t ticks) { return ticks >= 0 && ticks < latest_tick; }

}  // namespace

void Encoder::add_thread(ThreadHeader thread, const std::vector<Sample>& samples,
                         const std::vector<Event>& events) {
  thread.samples = {body_.size(), 0, samples.size()};
  std::int64_t end = 0;
  for (const Sample& sample : samples) {
    put_number(body_, sample.end - std::exchange(end, sample.end));
    put_number(body_, static_cast<std::int64_t>(sample.duration));
    put_number(body_, std::int64_t{sample.place} << 2 | sample.kind);
  }
  thread.samples.bytes = body_.size() - thread.samples.offset;

  thread.events = {body_.size(), 0, events.size()};
  end = 0;
  LastEvents last_events{};
  for (const Event& event : events) {
    const EventFields fields = fields_of(event);
    const EventFields last = std::exchange(last_events[static_cast<int>(event.kind)], fields);
    std::int64_t changed = 0;
    for (std::size_t i = 0; i < fields.size(); ++i) changed |= fields[i] != last[i] ? 1 << i : 0;
    put_number(body_, changed << kind_bits | static_cast<int>(event.kind));
    put_number(body_, event.end - std::exchange(end, event.end));
    put_number(body_, event.duration());
    for (std::size_t i = 0; i < fields.size(); ++i)
      if (fields[i] != last[i]) put_number(body_, wrapping_sum(fields[i], -last[i]));
  }
  thread.events.bytes = body_.size() - thread.events.offset;
  header.threads.push_back(std::move(thread));
}

std::string Encoder::bytes() const {
  HeaderWriter writer;
  visit_header(writer, header);
  std::string bytes(file_magic);
  put_number(bytes, std::ssize(writer.bytes));
  return bytes + writer.bytes + body_;
}

RankFile::RankFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path_, error);
  if (error) fail("cannot read {}: {}", path_.string(), error.message());
  const Extent whole{0, size};
  std::string bytes;
  read(whole, 0, file_magic.size() + longest_number, bytes);
  check(bytes.starts_with(file_magic));
  std::size_t position = file_magic.size();
  const auto header_bytes = static_cast<std::uint64_t>(take_number(bytes, position));
  check(position <= size && header_bytes <= size - position);
  bytes.clear();
  read(whole, position, header_bytes, bytes);
  body_offset_ = position + header_bytes;

  HeaderReader reader{*this, bytes};
  visit_header(reader, header_);
  check(reader.position == bytes.size() && header_.ns_per_tick > 1e-3 && header_.ns_per_tick <= 4 &&
        !header_.nodes.empty() && !header_.communicators.empty() && is_time(header_.initialised) &&
        is_time(header_.finalising));
  const std::uint64_t body_bytes = size - body_offset_;
  for (const ThreadHeader& thread : header_.threads) {
    check(is_time(thread.begin) && is_time(thread.end) && thread.begin <= thread.end &&
          thread.thinning.least_weight <= Event::highest_level + 2);
    for (const Extent& extent : {thread.samples, thread.events})
      check(extent.offset <= body_bytes && extent.bytes <= body_bytes - extent.offset &&
            extent.count <= extent.bytes);
    for (const EventSum& sum : thread.sums)
      check(sum.place < header_.nodes.size() && is_time(sum.time) && is_time(sum.calls));
  }
}

void RankFile::check(bool is_sound) const {
  if (!is_sound) fail("{} is damaged", path_.string());
}

void RankFile::read(const Extent& extent, std::uint64_t from, std::uint64_t count,
                    std::string& bytes) const {
  count = std::min(count, extent.bytes - from);
  const Descriptor file = open_regular_file(path_);
  if (!file) fail_with_errno("cannot read " + path_.string());
  const std::size_t had = bytes.size();
  bytes.resize(had + count);
  const auto offset = static_cast<off_t>(body_offset_ + extent.offset + from);
  check(pread(file.get(), bytes.data() + had, count, offset) == static_cast<ssize_t>(count));
}

std::vector<Sample> RankFile::samples_of(const ThreadHeader& thread) const {
  std::string bytes;
  read(thread.samples, 0, thread.samples.bytes, bytes);
  std::vector<Sample> samples(thread.samples.count);
  std::size_t position = 0;
  std::int64_t end = 0;
  for (Sample& sample : samples) {
    const std::int64_t step = take_number(bytes, position);
    const std::int64_t duration = take_number(bytes, position);
    const auto place = static_cast<std::uint64_t>(take_number(bytes, position));
    check(is_time(step) && is_time(end += step) && is_time(duration) &&
          place >> 2 < header_.nodes.size());
    sample = {end, static_cast<float>(duration), static_cast<std::uint32_t>(place >> 2),
              static_cast<std::uint32_t>(place & 3)};
  }
  check(position == bytes.size());
  return samples;
}

void EventReader::read(Event& event) {
  constexpr std::size_t buffer_bytes = 32 * std::size_t{1024};
  constexpr std::size_t longest_event = (3 + std::tuple_size_v<EventFields>)*longest_number;
  const Extent& extent = thread_->events;
  ++events_read_;
  if (buffer_.size() - position_ < longest_event && bytes_read_ < extent.bytes) {
    buffer_.erase(0, std::exchange(position_, 0));
    file_->read(extent, bytes_read_, buffer_bytes, buffer_);
    bytes_read_ += buffer_bytes;
  }

  const std::string_view bytes = buffer_;
  std::size_t position = position_;
  const auto head = static_cast<std::uint64_t>(take_number(bytes, position));
  const std::size_t kind = head % (1 << kind_bits);
  const std::int64_t step = take_number(bytes, position);
  const std::int64_t duration = take_number(bytes, position);
  std::uint64_t changed = head >> kind_bits;
  if (kind >= last_.size() || changed >> std::tuple_size_v<EventFields> != 0 || !is_time(step) ||
      !is_time(end_ += step) || duration < 0 || duration > end_)
    file_->check(false);
  EventFields& fields = last_[kind];
  for (; changed != 0; changed &= changed - 1) {
    std::int64_t& field = fields[std::countr_zero(changed)];
    field = wrapping_sum(field, take_number(bytes, position));
  }
  event.kind = static_cast<Event::Kind>(kind);
  event.end = end_;
  event.begin = end_ - duration;
  set_fields(event, fields);
  position_ = position;
  const RankHeader& header = file_->header();
  if (position > bytes.size() || event.place >= header.nodes.size() || !is_time(event.other) ||
      !is_time(event.bytes) || event.communicator >= header.communicators.size() ||
      (event.is_sampled_wait() && static_cast<std::uint32_t>(event.tag) >= header.nodes.size()))
    file_->check(false);
}

}  // namespace eaves::trace
