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
  bool take_request(Thread& thread, const SystemCall* call) override;

  // These need the engine's lock.
  // The marker takes effect before the thread's next instruction.
  static void post(const Thread& thread, Marker marker) {
    state_of<ThreadState>(thread)->marker = std::move(marker);
  }
  // Tells the user of a marker that made no sense.
  void complain(const std::string& sentence);

 private:
  // The label of a zone's contexts. A nest is a list of region names, as in capture::Zone.
  struct Zone : capture::Zone {
    std::uint16_t nest = 0;  // the number of `regions`
  };
  struct ThreadState {
    const Thread* lender = nullptr;     // whose regions it has inherited
    std::string inherited;              // the nest that the thread started in
    std::vector<std::string> recalled;  // its names that have ended, unknown to the thread
    std::uint32_t recalls_seen = 0;
    std::map<std::string, std::uint64_t> repeats;  // begun while they were open already
    std::optional<Marker> marker;
  };

  static const Zone& zone_of(const Context& context);
  const Zone* label(std::uint16_t nest, bool paused);
  // Whether the thread must stop and change its zone before it runs on. Needs no lock.
  [[nodiscard]] bool is_behind(const Thread& thread) const;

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
  std::map<std::pair<std::uint16_t, bool>, Zone> zones_;  // by nest and pause
  std::unordered_map<const Thread*, ThreadState> threads_;
  std::set<std::string> complaints_;
};

}  // namespace eaves::engine
