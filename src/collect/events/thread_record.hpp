// One thread's events and time samples on their way from a capture to a result. Times are ticks,
// and places are those of the rank's file (trace/recording.hpp).
#pragma once

#include <cstdint>
#include <vector>

#include "capture/capture.hpp"
#include "capture/event_file.hpp"
#include "trace/recording.hpp"

namespace eaves::collect {

struct ThreadRecord : capture::ThreadEvents {
  struct Moment {
    std::int64_t ticks;
    std::int64_t blocked_ns;
    std::uint32_t place;
    capture::Moment::Kind kind;
    // These two are the place in the terms of the capture.
    capture::ContextId context;
    Address instruction;
  };

  std::uint32_t thread = 0;  // its id in the profile
  std::int32_t pid = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<Moment> moments;
};

// Gives each message of a process its ordinal, and each start of a receive what its completion has
// found out. A receive whose start was thinned out gets one again.
void number_messages(std::vector<ThreadRecord>& threads);

// Joins the series of unsuccessful tests that only a time sample or the scheduler has broken.
void join_polling(ThreadRecord& thread);

// Adds events for the waits at locks that were taken too often to be followed. The threads are
// those of the capture, and their events still have its numbers for contexts and threads.
void infer_lock_waits(const capture::Capture& capture, std::vector<ThreadRecord>& threads,
                      double ns_per_tick);

// Divides the thread's wall time between at most about `most` samples.
std::vector<trace::Sample> samples_of(const ThreadRecord& thread, double ns_per_tick,
                                      std::size_t most);

}  // namespace eaves::collect
