// Grows the context tree and the counters of its generic code. Needs the engine's lock.
#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <utility>

#include "capture/launch.hpp"
#include "engine/code/routine.hpp"
#include "engine/core/pool.hpp"
#include "engine/core/threads.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

class Zones;

class Contexts {
 public:
  static constexpr std::uint32_t max_depth = 2000;

  Contexts(const capture::Settings& settings, Journal& journal, Threads& threads,
           const Zones& zones)
      : settings_(settings), journal_(journal), threads_(threads), zones_(zones) {}

  // For `thread`, `signal`, `overflow` or `own`.
  Context& root(Routine& routine, capture::Origin origin);
  Context& root(Routine& routine, capture::Origin origin, Zone zone) {
    return twin(root(routine, origin), zone);
  }
  // The same path in `zone`. A twin's twin is the context itself, so going to and fro adds none.
  Context& twin(Context& context, Zone zone);

  // The context that `routine` has when it is called, or opened as a region, from `caller`. That is
  // a new child, unless recursion folds onto an ancestor or a limit has been reached.
  struct Callee {
    Context& context;
    bool is_child;
  };
  Callee descend(Context& caller, Routine& routine, capture::Origin origin, const Move& move);
  // Likewise for a jump into `routine`.
  Context& tail(Context& caller, Routine& routine, Address site);
  // Stands in for `retired`, with the code that has replaced its routine.
  Context& successor(Context& retired, Routine& routine);

  std::uint32_t add_slot(Routine& routine, Routine::Slot slot);
  // Gives the context a page for the slot, if it has none.
  Counter counter_for(Context& context, std::uint32_t slot);

  template <typename Visit>
  void for_each(Visit visit) {
    for (std::uint32_t i = 0; i < contexts_.size(); ++i) visit(contexts_[i]);
  }

 private:
  Context& add(Context* parent, Routine& routine, capture::Origin origin, Address site);
  Context& original_of(Context& context) const;
  Context* known_twin(Context& context, Zone zone) const;
  Context& add_twin(Context& model, Context* parent, Zone zone);
  Counter* new_page_table(std::uint32_t pages);

  const capture::Settings& settings_;
  Journal& journal_;
  Threads& threads_;
  const Zones& zones_;
  Pool<Context> contexts_;
  // One for each routine beneath a context: in long chains of tail calls, and where it is flat.
  std::map<std::pair<const Context*, const Routine*>, Context*> shared_;
  std::map<const Context*, Context*> originals_;               // of twins
  std::map<std::pair<const Context*, Zone>, Context*> twins_;  // by original
  // Never freed: a thread may still be reading a table that has been replaced.
  std::pmr::monotonic_buffer_resource page_tables_;
};

}  // namespace eaves::engine
