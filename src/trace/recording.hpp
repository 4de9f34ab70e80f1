// What one rank did over time, and the file that holds it: rank-N.events in a result.
//
// The file is a header that describes each thread, and then each thread's samples and events as
// differences of variable length. A thread's events can be read by themselves, a little at a time.
// Times are ticks of the rank's clock, and places are indices into its list of nodes.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/event.hpp"

namespace eaves::trace {

// A part of a thread's wall time. A thread's samples are in order, and add up to its life.
struct Sample {
  enum Kind : std::uint8_t {
    running,     // the thread was here at `end`, which stands for `duration` of its time
    short_call,  // the same, but here is a call or a wait that has an event
    blocked,     // the thread was here for `duration` up to `end`, in a system call
    long_call,   // the same, in a call or a wait that has an event
  };

  std::int64_t end = 0;
  float duration = 0;
  std::uint32_t place : 30 = 0;
  std::uint32_t kind : 2 = running;

  [[nodiscard]] bool is_interval() const { return kind >= blocked; }
  [[nodiscard]] std::int64_t begin() const { return end - static_cast<std::int64_t>(duration); }
};

// A run of bytes in the file that holds `count` rows.
struct Extent {
  std::uint64_t offset = 0;  // from the end of the header
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
};

struct ThreadHeader {
  std::uint32_t thread = 0;  // its id in the rank's profile, which is also how events name it
  std::int32_t pid = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  Thinning thinning;
  std::vector<EventSum> sums;
  Extent samples;
  Extent events;
};

struct Communicator {
  std::uint64_t id = 0;
  std::vector<std::int32_t> members;  // world ranks; none stands for all
};

struct RankHeader {
  std::string clock;  // equal in ranks whose ticks can be compared as they are
  double ns_per_tick = 1;
  // The return of MPI_Init and the call of MPI_Finalize, or 0 where the rank has none.
  std::int64_t initialised = 0;
  std::int64_t finalising = 0;
  // The profile's node for each place. The first place is nowhere, and has none.
  std::vector<std::uint32_t> nodes{UINT32_MAX};
  std::vector<Communicator> communicators{1};  // the world is the first
  std::vector<ThreadHeader> threads;
};

// Builds the bytes of a file, one thread after another.
class Encoder {
 public:
  RankHeader header;

  void add_thread(ThreadHeader thread, const std::vector<Sample>& samples,
                  const std::vector<Event>& events);
  [[nodiscard]] std::string bytes() const;

 private:
  std::string body_;
};

// Every function below fails if the file cannot be read or is damaged.
class RankFile {
 public:
  explicit RankFile(std::filesystem::path path);

  [[nodiscard]] const RankHeader& header() const { return header_; }
  [[nodiscard]] std::vector<Sample> samples_of(const ThreadHeader& thread) const;

  // Appends a part of an extent to `bytes`. No descriptor stays open, as a job has many files.
  void read(const Extent& extent, std::uint64_t from, std::uint64_t count,
            std::string& bytes) const;
  void check(bool is_sound) const;

 private:
  std::filesystem::path path_;
  RankHeader header_;
  std::uint64_t body_offset_ = 0;
};

// The fields of an event that are stored as differences from the last event of its kind.
using EventFields = std::array<std::int64_t, 11>;
using LastEvents = std::array<EventFields, static_cast<std::size_t>(Event::Kind::region) + 1>;

class EventReader {
 public:
  // Both must outlive the reader.
  EventReader(const RankFile& file, const ThreadHeader& thread) : file_(&file), thread_(&thread) {}

  [[nodiscard]] bool is_at_end() const { return events_read_ == thread_->events.count; }
  void read(Event& event);

 private:
  const RankFile* file_;
  const ThreadHeader* thread_;
  std::string buffer_;
  std::size_t position_ = 0;  // in the buffer
  std::uint64_t bytes_read_ = 0;
  std::uint64_t events_read_ = 0;
  std::int64_t end_ = 0;
  LastEvents last_{};
};

}  // namespace eaves::trace
