// Decides when a recursive call is folded, that is, counted in an existing context. Callers hold
// the engine's lock.
//
// What runs in a context counts towards the total of every function, inlined function and loop on
// its path. So a context can stand for a deeper call only if both paths have the same ones.
//
// A call through an inlined function that is not yet on the path starts a new level of the
// recursion. Paths that have met the same inlined functions in another order share that level.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "capture/launch.hpp"
#include "engine/code/inlinings.hpp"
#include "engine/code/routines.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

class Folding {
 public:
  // Inlined functions, each with its module.
  using Inlined = std::set<std::pair<capture::ModuleId, Inlinings::Function>>;
  // The context in which a recursion began, and the inlined functions that it has met since.
  using Level = std::pair<const Context*, Inlined>;

  struct Choice {
    Context* context = nullptr;  // null if the call needs a context of its own
    std::optional<Level> level;  // if set, the caller must add() the new context at this level
  };

  Folding(const capture::Settings& settings, Journal& journal, Routines& routines)
      : settings_(settings), journal_(journal), routines_(routines) {}

  // Chooses the context for a call of `routine`. `site` is the call instruction, or 0 without one.
  Choice choose(Context& caller, Routine& routine, Address site);
  void add(const Level& level, Context& context);

  // The inlined functions between `ancestor` and the instruction `site` of `caller` that are not on
  // the path to `ancestor`.
  Inlined inlined_beneath(const Context& ancestor, const Context& caller, Address site);

 private:
  const std::optional<std::vector<Inlinings::Function>>& inlined_at(const Routine& routine,
                                                                    Address site);

  const capture::Settings& settings_;
  Journal& journal_;
  Routines& routines_;
  std::map<std::pair<const Routine*, Address>, std::optional<std::vector<Inlinings::Function>>>
      sites_;
  std::map<Level, Context*> contexts_;
  std::unordered_map<const Context*, const Level*> levels_;
  bool has_run_out_ = false;
};

}  // namespace eaves::engine
