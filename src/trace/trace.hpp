// The events and samples of all ranks of a result, on one clock. Samples are held in memory, and
// events are read from their files as they are needed.
//
// Times are nanoseconds since the first thread began. Functions and contexts are numbers that the
// caller has chosen, and mean nothing here.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/id.hpp"
#include "trace/recording.hpp"

namespace eaves::trace {

inline constexpr std::uint32_t no_function = UINT32_MAX;

// A calling context.
struct Place {
  enum class Group : std::uint8_t { application, mpi, openmp, system };

  std::uint32_t context = UINT32_MAX;
  std::uint32_t function = no_function;
  std::uint32_t owner = no_function;  // the nearest function of the program, at or above it
  Group group = Group::application;
  std::vector<std::uint32_t> regions;  // the named ones that it lies in, the outermost first

  [[nodiscard]] bool is_runtime() const { return group == Group::mpi || group == Group::openmp; }
};
// Stands for all that is not in the result, such as a pause, and for where a thread did not exist.
inline constexpr std::uint32_t nowhere = 0;

// Converts a rank's ticks to the common time.
struct Clock {
  std::int64_t origin = 0;  // in ticks
  double ns_per_tick = 1;
  double offset_ns = 0;

  [[nodiscard]] std::int64_t time_of(std::int64_t ticks) const {
    return static_cast<std::int64_t>(static_cast<double>(ticks - origin) * ns_per_tick + offset_ns);
  }
  [[nodiscard]] std::int64_t length_of(std::int64_t ticks) const {
    return static_cast<std::int64_t>(static_cast<double>(ticks) * ns_per_tick);
  }
};

struct Lane;
using LaneId = Id<Lane>;

struct Rank {
  std::uint32_t number;
  RankFile file;
  std::vector<std::uint32_t> places;  // of the trace, for each of the file
  std::uint32_t node = 0;             // ranks of one node have one clock
  Clock clock;
  std::map<std::uint32_t, LaneId> lanes;  // by thread
  // The thread that stands for the rank: the one that spent the most time in MPI or, without MPI,
  // in parallel regions that it opened.
  LaneId main_lane;
  // The rank is measured from the return of MPI_Init to the call of MPI_Finalize, or without those,
  // for the life of that thread.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::uint8_t least_level = 0;  // of the events that all its threads have kept

  [[nodiscard]] bool has_mpi() const { return file.header().initialised != 0; }
};

// One thread.
struct Lane {
  // A call that has been made to end later, so that its message does not arrive before it was sent.
  struct Delay {
    std::uint64_t call;
    std::int64_t end;
  };

  const Rank* rank;
  const ThreadHeader* header;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<Sample> samples;
  std::vector<EventSum> sums;
  std::vector<Delay> delays;  // in order

  [[nodiscard]] bool is_thinned() const { return header->thinning.is_on(); }
  [[nodiscard]] std::int64_t time_in(Event::Kind kind) const;
};

class Trace {
 public:
  Trace() = default;
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Ranks are added in order. `place_of` gives the place of a node of the rank's profile.
  void add_rank(std::uint32_t number, RankFile file,
                const std::function<std::uint32_t(std::uint32_t node)>& place_of);
  // Sets the clocks, and reads the samples. Call it once, after the last add_rank().
  void finish();

  // Returns null for a rank that has no events, or none of MPI.
  [[nodiscard]] const Rank* mpi_rank(std::int32_t number) const {
    return number >= 0 && number < std::ssize(by_number_) ? by_number_[number] : nullptr;
  }
  [[nodiscard]] std::uint64_t event_count() const;
  [[nodiscard]] bool is_thinned() const;

  std::uint32_t world_size = 1;
  std::vector<Place> places{1};
  std::deque<Rank> ranks;
  Table<Lane> lanes;  // by rank and thread
  std::uint32_t nodes = 0;
  std::int64_t end = 0;

 private:
  void set_provisional_clocks();
  void set_times();

  std::vector<const Rank*> by_number_;
};

// Reads the calls of one lane, with the places and the times of the trace. All that is not a call
// of MPI counts as a call with one event.
class CallReader {
 public:
  explicit CallReader(const Lane& lane) : lane_(&lane), events_(lane.rank->file, *lane.header) {}

  // Returns the events of the next call, or none after the last.
  std::span<Event> next();
  [[nodiscard]] std::span<Event> current() { return call_; }
  // Lets the current call end later. The calls after it begin no sooner.
  Lane::Delay delay(std::int64_t end);

 private:
  const Lane* lane_;
  EventReader events_;
  std::vector<Event> call_;
  std::uint64_t calls_ = 0;
  std::size_t next_delay_ = 0;
  std::int64_t floor_ = INT64_MIN;
};

}  // namespace eaves::trace
