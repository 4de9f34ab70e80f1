// Turns the events and time samples of all process images into the rank's file of events
// (trace/recording.hpp), which refers to the nodes of its Profile.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/attribution/counter.hpp"
#include "collect/events/thread_record.hpp"

namespace eaves::collect {

struct EventRequest {
  std::uint64_t budget_bytes = 0;  // none if no events are wanted
  std::string clock;               // names the source of the ticks
  std::string bytes;               // receives the file
};

class EventCollector {
 public:
  EventCollector(const profile::Profile& profile, Catalog& catalog, EventRequest* request)
      : profile_(profile), catalog_(catalog), request_(request) {}

  // Add every thread of an image, and then close that.
  void add_thread(const capture::ThreadCounts& counts, profile::ThreadId thread, Counter& counter);
  void close_image(const capture::Capture& capture, Counter& counter);

  // Call this once the Profile has its tallies, and while it has all its nodes.
  void encode();
  // The nodes that the file refers to, for whoever renumbers them. An id may be set to none.
  [[nodiscard]] std::vector<std::uint32_t>& nodes() { return encoder_.header.nodes; }
  void finish();

 private:
  [[nodiscard]] bool is_wanted() const {
    return request_ != nullptr && request_->budget_bytes != 0;
  }
  std::uint32_t place_of(profile::NodeId node);
  void adopt(ThreadRecord& thread, const capture::Capture& capture, Counter& counter);
  std::uint32_t communicator_of(const capture::Capture& capture, std::uint32_t index);
  void measure_clock(const capture::ThreadCounts& counts);
  void note_mpi_span();

  const profile::Profile& profile_;
  Catalog& catalog_;
  EventRequest* request_;
  trace::Encoder encoder_;
  std::unordered_map<profile::NodeId, std::uint32_t> places_;
  std::unordered_map<std::uint64_t, std::uint32_t> communicators_;  // by id
  std::vector<ThreadRecord> image_;                                 // the open one's threads
  std::map<std::uint32_t, ThreadRecord> threads_;
  std::uint64_t events_ = 0;
  std::int64_t measured_ticks_ = 0;  // over which the clock's rate is known
};

}  // namespace eaves::collect
