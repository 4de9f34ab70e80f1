// What a result concludes about each loop of the source: whether its iterations depend on each
// other, and why it is not vectorised.
//
// A compiler can make several machine loops of one: a vector loop, its remainder, and a scalar
// fallback. They get one verdict together.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "views/merge/tree_merger.hpp"
#include "views/model/block_names.hpp"

namespace eaves::views {

void merge_dependences(Model& model, const profile::Profile& profile, const Placement& placement);

enum class Independence : std::uint8_t { unknown, independent, reduction, dependent };
inline constexpr std::array<std::string_view, 4> independence_names{"unknown", "independent",
                                                                    "reduction", "dependent"};

// The first that applies to an innermost loop with scalar work.
enum class Obstacle : std::uint8_t {
  none,  // it is vectorised, or has inner loops
  dependence,
  early_exit,
  call,
  run_time_check,
  reduction,
  control_flow,
  aliasing,
  unseen,  // the run shows none
};
inline constexpr std::array<std::string_view, 9> obstacle_names{
    "",          "dependence",   "early-exit", "call",     "run-time-check",
    "reduction", "control-flow", "aliasing",   "none-seen"};

// A dependence as the source has it, for all the instructions that were made of its two ends.
struct SourceDependence : LoopDependence {
  std::string name;  // of its variable; may be empty
};

struct LoopVerdict {
  std::vector<CodeId> copies;  // the machine loops, the busiest first
  Location location;           // of its statement
  Cost total;
  std::int64_t iterations = 0;  // of the source
  profile::LoopWatch watch;     // over all copies
  bool is_innermost = true;

  Independence independence = Independence::unknown;
  bool is_certain = false;                    // for this input
  std::vector<SourceDependence> dependences;  // that which binds most comes first
  std::vector<std::string> inductions;
  std::vector<std::string> temporaries;
  // The most iterations that may run at once in a vector. Without a dependence in the way, that is
  // as many as were watched in a row, and `limits_lanes` is false.
  std::optional<std::int64_t> safe_lanes;
  bool limits_lanes = false;
  Obstacle obstacle = Obstacle::none;

  [[nodiscard]] CodeId loop() const { return copies.front(); }
  [[nodiscard]] bool is_parallel() const {
    return independence == Independence::independent || independence == Independence::reduction;
  }
  [[nodiscard]] bool is_vectorised() const {
    return 2 * watch.vector_use.vector_instructions > watch.vector_use.instructions;
  }
};

class Verdicts {
 public:
  explicit Verdicts(const Model& model);

  // Null for what is no loop, and in a result that was not watched.
  [[nodiscard]] const LoopVerdict* of(CodeId loop) const {
    const auto found = index_.find(loop);
    return found != index_.end() ? &all_[found->second] : nullptr;
  }
  [[nodiscard]] const std::vector<LoopVerdict>& all() const { return all_; }

 private:
  void group_loops(const Model& model);

  std::vector<LoopVerdict> all_;
  std::map<CodeId, std::size_t> index_;
};

}  // namespace eaves::views
