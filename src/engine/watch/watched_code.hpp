// The life of watched translations: made, chained, retired and thrown away. Needs the engine's
// lock.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/watch/recorder.hpp"
#include "engine/watch/stretches.hpp"

namespace eaves::engine {

class WatchedCode {
 public:
  WatchedCode(Engine& engine, Stretches& stretches) : engine_(engine), stretches_(stretches) {}

  // Translates if need be. Null if the run cannot be watched just now.
  WatchedRun* run_at(const Context& context, Address address);
  [[nodiscard]] std::uint64_t translations() const { return translations_; }

  // A thread has come from the edge with this index, by `link`, to `run`. Others will not need the
  // engine for that, if the link does not.
  void chain(std::uint32_t index, const Link& link, WatchedRun& run);

  // No edge leads into the routine any more.
  void retire(const Routine& routine);
  // The code cache is being emptied.
  void discard();

 private:
  Engine& engine_;
  Stretches& stretches_;
  std::map<std::pair<const Context*, Address>, WatchedRun> runs_;
  Edges edges_;
  std::unordered_map<const Routine*, std::vector<Edge*>> edges_into_;
  std::uint64_t translations_ = 0;
};

}  // namespace eaves::engine
