// Pauses and named regions. A zone is the pair of whether the process is paused and which regions
// are open, and each zone has a context tree of its own. So translated code knows nothing of them:
// a thread changes zone by moving to the same path in another tree, once it has stopped with its
// counts whole. An OpenMP body lies beneath the context that opened it, and so in its zone.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/launch.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

struct Marker {
  enum class Kind : std::uint8_t { pause, resume, begin, end };

  Kind kind;
  std::string name;  // of a region; not empty, and without control characters
};

class Zones {
 public:
  static constexpr std::size_t max_nests = 1000;

  explicit Zones(Engine& engine) : engine_(engine) {}

  // Whether the thread must stop and catch up before it runs on. Needs no lock.
  [[nodiscard]] bool is_behind(const Thread& thread) const {
    return thread.has_marker || thread.context->zone.paused != paused_ ||
           thread.recalls_seen != recalls_;
  }
  // For a thread that has stopped with its counts whole. Takes the lock, and may halt others.
  void catch_up(Thread& thread);

  // The thread is about to exit. Takes the lock if it is in a region.
  void finish(const Thread& thread);

  // The rest need the engine's lock.
  // The marker takes effect before the thread's next instruction.
  void post(Thread& thread, Marker marker);
  // Tells the user of a marker that made no sense.
  void complain(const std::string& sentence);

  // The zone that the first thread starts in.
  Zone start(const Thread& thread);
  // What a program that the thread executes must start with.
  [[nodiscard]] capture::Zone describe(Zone zone) const { return {zone.paused, nests_[zone.nest]}; }
  // A new thread stays in its creator's regions until the creator ends them, so that a pool of
  // threads does not keep the region in which it happened to be started.
  void inherit(Thread& child, const Thread& parent);
  void fork(const Thread& survivor);

 private:
  // A nest is a list of region names, as in capture::Zone.
  struct Standing {
    const Thread* lender = nullptr;
    std::string borrowed;               // the nest that the thread was born in
    std::vector<std::string> recalled;  // its names that have ended, unknown to the thread
    std::map<std::string, std::uint64_t> repeats;  // begun while they were open already
    std::optional<Marker> marker;
  };

  // Each returns whether other threads have to catch up too.
  bool obey(Thread& thread, const Marker& marker);
  bool set_paused(bool paused);
  bool end(Thread& thread, const std::string& name);

  void begin(Thread& thread, const std::string& name);
  void give_back(Thread& thread, const std::string& name);
  // Takes the contexts that are in the same nest as the thread to `nest`.
  void move_to(Thread& thread, const std::string& nest);
  template <typename Change>
  void move(Thread& thread, Change nest_for);
  std::uint16_t number_of(const std::string& nest);

  Engine& engine_;
  std::atomic<bool> paused_ = false;
  std::atomic<std::uint32_t> recalls_ = 0;
  bool has_paused_ = false;
  bool is_full_ = false;
  std::vector<std::string> nests_{""};
  std::unordered_map<std::string, std::uint16_t> numbers_{{"", 0}};
  std::unordered_map<const Thread*, Standing> standings_;
  std::set<std::string> complaints_;
};

}  // namespace eaves::engine
