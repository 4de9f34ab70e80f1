// The client for pauses and named regions. A zone says whether the process is paused and which
// regions are open. Each zone has its own context tree, so translated code tests nothing: a thread
// changes zone by stopping and moving to the same path in another tree. An OpenMP body lies beneath
// the context that opened it, and so is in that context's zone.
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
#include "engine/thread/client.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

struct Marker {
  enum class Kind : std::uint8_t { pause, resume, begin, end };

  Kind kind;
  std::string name;  // of a region; not empty, and without control characters
};

class Zones : public Client {
 public:
  static constexpr std::size_t max_nests = 1000;

  explicit Zones(Engine& engine) : engine_(engine) {}

  const Hook* find_hook(std::string_view symbol) override;
  void program_loading(const ElfImage& program, std::vector<std::string>& environment) override;
  // A new thread stays in its creator's regions until the creator ends them, so that a pool of
  // threads does not keep the region in which it happened to be started.
  void thread_starting(Thread& thread, const Thread* parent) override;
  void thread_ending(Thread& thread) override;
  void forked(Thread& survivor) override;
  void executing(const Thread& thread, capture::Executable& program,
                 capture::Settings& settings) override;
  void dispatcher_leaving(Thread& thread) override;
  void thread_stopped(Thread& thread) override;
  bool knows_tag(std::uint32_t tag) override;
  bool take_request(Thread& thread, const SystemCall* call) override;

  // These need the engine's lock.
  // The marker takes effect before the thread's next instruction.
  static void post(const Thread& thread, Marker marker) {
    state_of<ThreadState>(thread)->marker = std::move(marker);
  }
  // Tells the user of a marker that made no sense.
  void warn(const std::string& sentence);

 private:
  // The label of a zone's contexts. A nest is a list of region names, as in capture::Zone.
  struct Zone : capture::Zone {
    std::uint16_t nest = 0;  // the index of `regions` in nests_
  };
  struct ThreadState {
    const Thread* inherited_from = nullptr;  // the thread whose regions this one has inherited
    std::string inherited;                   // the nest that the thread started in
    // The inherited regions that have ended, and that the thread has yet to leave.
    std::vector<std::string> ended;
    std::uint32_t endings_seen = 0;
    std::map<std::string, std::uint64_t> repeats;  // regions that were begun while they were open
    std::optional<Marker> marker;
  };

  static const Zone& zone_of(const Context& context);
  const Zone* label(std::uint16_t nest, bool paused);
  // Whether the thread must stop and change its zone before it runs on. Needs no lock.
  [[nodiscard]] bool is_out_of_date(const Thread& thread) const;

  // Each returns whether other threads have to catch up too.
  bool apply(Thread& thread, const Marker& marker);
  bool set_paused(bool paused);
  bool end(Thread& thread, const std::string& name);

  void begin(Thread& thread, const std::string& name);
  void leave_region(Thread& thread, const std::string& name);
  // Moves those of the thread's contexts that are in its current nest to `nest`.
  void move_to(Thread& thread, const std::string& nest);
  template <typename Change>
  void move(Thread& thread, Change nest_for);
  std::uint16_t number_of(const std::string& nest);

  Engine& engine_;
  std::atomic<bool> paused_ = false;
  std::atomic<std::uint32_t> endings_ = 0;  // of regions that other threads had inherited
  bool has_paused_ = false;
  bool is_full_ = false;
  std::vector<std::string> nests_{""};
  std::unordered_map<std::string, std::uint16_t> numbers_{{"", 0}};
  std::map<std::pair<std::uint16_t, bool>, Zone> zones_;  // by nest and pause
  std::unordered_map<const Thread*, ThreadState> threads_;
  std::set<std::string> warnings_;
};

}  // namespace eaves::engine
