#include "engine/dispatcher.hpp"

#include <exception>

#include "engine/clients/memory_tracing/memory_tracer.hpp"
#include "engine/clients/regions/markers.hpp"
#include "engine/dispatch/navigate.hpp"
#include "engine/dispatch/stop.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/delivery.hpp"
#include "engine/system/calls.hpp"
#include "engine/system/cpuid.hpp"
#include "engine/translate/baseline.hpp"
#include "engine/translate/translations.hpp"

namespace eaves::engine {
namespace {

void check_cache_room(const Engine& engine, Thread& thread) {
  if (engine.cache.nearly_full() && thread.process->owns_journal) thread.attention = true;
}

void empty_cache(Engine& engine, Thread& thread) {
  engine.threads.halt_others(thread, Threads::Scope::address_space);
  if (const Locked locked(engine.lock); engine.cache.nearly_full()) discard_translations(engine);
  engine.threads.release(thread);
}

// The thread has stopped before its target, with its counts whole.
void attend(Engine& engine, Thread& thread) {
  thread.attention = false;
  engine.threads.leave_rest(thread);
  engine.write_protection.release_written(thread);
  if (engine.zones.is_behind(thread)) engine.zones.catch_up(thread);
  if (engine.cache.nearly_full() && thread.process->owns_journal) empty_cache(engine, thread);
  if (thread.signals.caught) deliver(engine, thread);
}

bool make_move_locked(Engine& engine, Thread& thread) {
  const Locked locked(engine.lock);
  if (Context* hot = std::exchange(thread.hot, nullptr)) optimise(engine, thread, *hot);
  const bool moved = navigate(engine, thread);
  if (!moved) {
    leave_by_no_edge(engine, thread);
    catch_fetch_fault(engine, thread);
  }
  check_cache_room(engine, thread);
  return moved;
}

void make_move(Engine& engine, Thread& thread) {
  while (!(thread.hot == nullptr && try_link(thread) != nullptr) &&
         !make_move_locked(engine, thread))
    deliver(engine, thread);
  if (engine.zones.is_behind(thread)) thread.attention = true;
}

// From here on, the thread has left by one of the fork's edges.
void pass_fork(Engine& engine, Thread& thread) {
  const Locked locked(engine.lock);
  thread.exit =
      edge_taken(engine, *thread.context->routine, engine.cache.exit(thread.exit), thread.flags);
  thread.target = engine.cache.exit(thread.exit).target;
}

// For the exits of baseline code. Returns false if the thread still has a move to make.
bool stay_in_routine(Engine& engine, Thread& thread) {
  const Locked locked(engine.lock);
  Exit& exit = engine.cache.exit(thread.exit);
  Context& context = *thread.context;
  Routine& routine = *context.routine;
  if (exit.kind == Exit::Kind::page) {
    engine.contexts.counter_for(context, exit.slot);
    thread.code = pointer_to(exit.resume);
    return true;
  }
  if (exit.kind == Exit::Kind::edge) {
    if (!connect_edge(engine, routine, exit)) return false;
    if (exit.slot != 0) ++thread.counter(engine.contexts.counter_for(context, exit.slot));
    ++context.heat;
  } else if (exit.kind == Exit::Kind::warm && !routine.retired) {
    context.heat += warm_period(engine.settings.hot_threshold);
  } else {
    retire(engine, routine);
    take_back_block(engine, thread);
    return false;
  }
  optimise(engine, thread, context);
  thread.code =
      context.optimised ? code_for(engine, context, thread.target) : pointer_to(exit.resume);
  check_cache_room(engine, thread);
  return true;
}

void handle_exit(Engine& engine, Thread& thread) {
  switch (engine.cache.exit(thread.exit).kind) {
    case Exit::Kind::move:
    case Exit::Kind::fork: break;
    case Exit::Kind::watched:
      if (thread.move.kind == Move::Kind::ret) pop_shadow_entry(thread);
      break;
    case Exit::Kind::edge:
    case Exit::Kind::warm:
    case Exit::Kind::page:
    case Exit::Kind::stale:
      if (stay_in_routine(engine, thread)) return;
      break;
    case Exit::Kind::cpuid: emulate_cpuid(thread.regs); break;
    case Exit::Kind::mark: read_mark(engine, thread); break;
    case Exit::Kind::stack_switch: {
      const Locked locked(engine.lock);
      switch_stacks(engine, thread);
      break;
    }
    case Exit::Kind::system_call:
      if (make_system_call(engine, thread)) break;
      thread.target = thread.move.from;
      [[fallthrough]];
    case Exit::Kind::stop: {
      std::unique_lock locked(engine.lock);
      settle(engine, thread);
      locked.unlock();
      attend(engine, thread);
      break;
    }
  }
  make_move(engine, thread);
}

}  // namespace

void dispatch(Thread& thread) {
  try {
    Engine& engine = *thread.engine;
    if (engine.cache.exit(thread.exit).kind == Exit::Kind::fork) pass_fork(engine, thread);
    if (engine.watch == nullptr) return handle_exit(engine, thread);
    const MemoryTracer::Departure departure = engine.watch->depart(thread);
    handle_exit(engine, thread);
    engine.watch->steer(thread, departure);
    check_cache_room(engine, thread);
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

void start_thread(Thread& thread) {
  Engine& engine = *thread.engine;
  thread.pid = static_cast<std::int32_t>(system_call(SYS_getpid));
  thread.tid = static_cast<std::int32_t>(system_call(SYS_gettid));
  use_own_signal_stack(thread);
  if (engine.watch != nullptr) engine.watch->start(thread);
  thread.times.start_sampling(engine_signal);
  apply_mask(thread);
  engine.threads.leave_rest(thread);
  make_move(engine, thread);
  if (engine.watch != nullptr) engine.watch->steer(thread, {});
}

}  // namespace eaves::engine
