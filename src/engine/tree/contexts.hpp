// Adds contexts to the tree, and allocates their baseline counters. Callers hold the engine's lock.
#pragma once

#include <array>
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

  // Returns the routine's root context for `origin`: `thread`, `signal`, `overflow`, `own` or
  // `interpreter`.
  Context& root(Routine& routine, capture::Origin origin);
  Context& root(Routine& routine, capture::Origin origin, const capture::Zone* zone) {
    return twin(root(routine, origin), zone);
  }
  // Returns the context with the same call path in the tree of `zone`. The twin of a twin is the
  // original, so moving back and forth between trees adds no contexts.
  Context& twin(Context& context, const capture::Zone* zone);

  // Adds a context of Origin::python. Cold calls beneath it are counted beneath its root.
  Context& add_python_line(Routine& routine, Context* parent, capture::PythonLine line,
                           bool is_in_import) {
    Context& context = add(routine, {parent, capture::Origin::python, line.packed()});
    context.is_in_import = is_in_import;
    return context;
  }

  // descend() finds the context of `routine` when `caller` calls it or opens it as a region. That
  // is a new or shared child, unless recursion folds onto an ancestor or a limit has been reached.
  struct Callee {
    Context& context;
    bool is_child;
  };
  // With `must_keep`, a call from a context that is not cold stays so whatever the budget.
  Callee descend(Context& caller, Routine& routine, capture::Origin origin, const Move& move,
                 bool must_keep);
  // Finds the context of `routine` when `caller` jumps into it, as in a tail call.
  Context& tail(Context& caller, Routine& routine, Address site);
  // The fast path's version of descend() and tail(). It returns null unless the routine is new to
  // the path and no limit is reached. Neither this function nor counter_for() calls a library,
  // provided that the caller has checked for room (dispatch/fast_growth.hpp).
  Context* plain_child(Context& caller, Routine& routine, const Move& move);
  // Returns the context in which a thread continues at `target` after the routine of `context` has
  // been retired. It stands for the same call, but of the code that is there now.
  Context& successor(Context& context, Address target);

  // Whether further tail calls from `context` share their contexts.
  static bool ends_long_chain(const Context& context);
  // Whether a tail call by the instruction `site` of `caller` may be counted in `ancestor`.
  bool can_fold_jump(const Context& ancestor, const Context& caller, Address site);

  // Gives the budget back for the path to `context`, which is not cold and is about to run a FLOP.
  void note_flop(Context& context);

  std::uint32_t add_slot(Routine& routine, Routine::Slot slot);
  // Returns the slot's counter, and first allocates its page if the context lacks it.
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
  [[nodiscard]] bool is_past_budget(const Context& caller) const;
  Context& cold_callee(Context& caller, Routine& routine);
  Context& cold_piece(Context& caller, Routine& routine, const Move& move);
  void note_lost_recursion(Context& caller);
  void place(Context& context);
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
  std::array<std::uint32_t, 2> spent_{};  // of the budgets, by Context::is_in_import
  std::uint32_t cold_count_ = 0;
  // The single context of each routine beneath a flat context, or in a long chain of tail calls.
  std::map<std::pair<const Context*, const Routine*>, Context*> shared_;
  // The contexts that stand for one call as its code changes: by the first of them and the routine.
  std::map<std::pair<const Context*, const Routine*>, Context*> successors_;
  std::map<const Context*, Context*> predecessors_;  // the first, by each of the others
  std::map<const Context*, Context*> originals_;     // by twin
  std::map<std::pair<const Context*, const capture::Zone*>, Context*> twins_;  // by original
};

}  // namespace eaves::engine
