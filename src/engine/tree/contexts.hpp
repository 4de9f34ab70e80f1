// Grows the context tree and the counters of its baseline code. Needs the engine's lock.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "engine/code/routine.hpp"
#include "engine/core/arena.hpp"
#include "engine/thread/threads.hpp"
#include "engine/tree/context.hpp"
#include "engine/tree/folding.hpp"

namespace eaves::engine {

class Contexts {
 public:
  static constexpr std::uint32_t max_depth = 2000;

  Contexts(const capture::Settings& settings, Journal& journal, Threads& threads, Arena& arena,
           Routines& routines)
      : settings_(settings),
        journal_(journal),
        threads_(threads),
        arena_(arena),
        routines_(routines),
        folding_(settings, journal, routines) {}

  // For `thread`, `signal`, `overflow` or `own`.
  Context& root(Routine& routine, capture::Origin origin);
  Context& root(Routine& routine, capture::Origin origin, const capture::Zone* zone) {
    return twin(root(routine, origin), zone);
  }
  // The same path in `zone`. A twin's twin is the context itself, so going to and fro adds none.
  Context& twin(Context& context, const capture::Zone* zone);

  // The context that `routine` has when it is called, or opened as a region, from `caller`. That is
  // a child, new or shared, unless recursion folds onto an ancestor or a limit has been reached.
  struct Callee {
    Context& context;
    bool is_child;
  };
  Callee descend(Context& caller, Routine& routine, capture::Origin origin, const Move& move);
  // Likewise for a jump into `routine`.
  Context& tail(Context& caller, Routine& routine, Address site);
  // Does the same as those two for a routine that is not on the path yet, within all limits, and
  // otherwise gives null. It calls no library if there is room (fast_growth.hpp), nor does
  // counter_for().
  Context* plain_child(Context& caller, Routine& routine, const Move& move);
  // What stands in for `context`, which is retired, when a thread goes on in it at `target`: the
  // same call of the code that is there now.
  Context& successor(Context& context, Address target);

  // Whether a tail call by the instruction `site` of `caller` may be counted in `ancestor`.
  bool can_fold_jump(const Context& ancestor, const Context& caller, Address site);

  std::uint32_t add_slot(Routine& routine, Routine::Slot slot);
  // Gives the context a page for the slot, if it has none.
  Counter counter_for(Context& context, std::uint32_t slot);

 private:
  // How a context is reached.
  struct Descent {
    Context* parent;
    capture::Origin origin;
    Address site = 0;
    std::uint8_t call_length = 0;
  };

  Context& add(Routine& routine, Descent descent);
  Context& add(Routine& routine, Descent descent, bool is_on_path);
  Context* shared_child(Context& caller, const Routine& routine, Address site);
  Context& add_successor(Context& retired, Routine& routine);
  [[nodiscard]] bool is_full() const;
  Context& original_of(Context& context) const;
  Context* known_twin(Context& context, const capture::Zone* zone) const;
  Context& add_twin(Context& model, Context* parent, const capture::Zone* zone);

  const capture::Settings& settings_;
  Journal& journal_;
  Threads& threads_;
  Arena& arena_;
  Routines& routines_;
  Folding folding_;
  std::uint32_t count_ = 0;
  // One for each routine beneath a context: in long chains of tail calls, and where it is flat.
  std::map<std::pair<const Context*, const Routine*>, Context*> shared_;
  std::map<const Context*, Context*> successors_;
  std::map<const Context*, Context*> originals_;                               // of twins
  std::map<std::pair<const Context*, const capture::Zone*>, Context*> twins_;  // by original
};

}  // namespace eaves::engine
