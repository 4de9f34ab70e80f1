#include "engine/translate/invalidation.hpp"

namespace eaves::engine {

void retire(Engine& engine, Routine& routine) {
  if (routine.retired.exchange(true)) return;
  engine.routines.forget(routine);
  engine.clients.notify(&Client::code_discarded, &routine);
  for (Context* context = routine.contexts; context != nullptr; context = context->next_of_routine)
    set_optimised(*context, false);
  for (auto& [address, basic_block] : routine.basic_blocks) basic_block->snapshot = {};
}

void retire_code_in(Engine& engine, Range range) {
  for (Routine* routine : engine.routines.take_overlapping(range)) retire(engine, *routine);
}

void discard_translations(Engine& engine) {
  engine.routines.for_each([&](Routine& routine) {
    // Without its snapshots, a change to a writable routine would go unnoticed.
    if (routine.changeable) retire(engine, routine);
    for (auto& [address, basic_block] : routine.basic_blocks) basic_block->code = nullptr;
    routine.baseline = nullptr;
    for (Context* context = routine.contexts; context != nullptr;
         context = context->next_of_routine) {
      for (Link* link = context->incoming; link != nullptr; link = link->next_incoming)
        link->shortcuts.clear();
      set_optimised(*context, false);
      context->unit = nullptr;
    }
  });
  engine.units.clear();
  engine.baseline_fragments.clear();
  engine.clients.notify(&Client::code_discarded, nullptr);
  engine.cache.empty();
}

}  // namespace eaves::engine
