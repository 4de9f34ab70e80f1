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

void revive_code_at(Engine& engine, const Thread& thread, Address address) {
  Routine* routine = engine.routines.find_revivable(address);
  // A thread that is still in the old translation leaves it only because the routine is retired.
  if (routine == nullptr || !engine.threads.are_others_safe(thread)) return;
  for (Context* context = routine->contexts; context != nullptr; context = context->next_of_routine)
    set_optimised(*context, false);
  engine.routines.revive(*routine);
  engine.cache.add_garbage(routine->basic_blocks.size(), engine.routines.basic_block_count());
}

void discard_translations(Engine& engine) {
  engine.routines.for_each([&](Routine& routine) {
    // Without its snapshots, a change to a writable routine would go unnoticed.
    if (routine.changeable) retire(engine, routine);
    for (auto& [address, basic_block] : routine.basic_blocks) basic_block->code = nullptr;
    routine.baseline = nullptr;
    routine.is_translated_again = true;
    for (Context* context = routine.contexts; context != nullptr;
         context = context->next_of_routine) {
      for (Link* link = context->incoming; link != nullptr; link = link->next_incoming)
        link->shortcuts.clear();
      set_optimised(*context, false);
      context->unit = nullptr;
    }
  });
  engine.threads.forget_continuations();
  engine.units.clear();
  engine.baseline_fragments.clear();
  engine.clients.notify(&Client::code_discarded, nullptr);
  engine.cache.empty();
}

}  // namespace eaves::engine
