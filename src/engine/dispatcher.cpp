#include "engine/dispatcher.hpp"

#include <exception>
#include <mutex>
#include <utility>
#include <variant>

#include "engine/dispatch/cold_paths.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/dispatch/navigate.hpp"
#include "engine/dispatch/stop.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/delivery.hpp"
#include "engine/system/calls.hpp"
#include "engine/system/cpuid.hpp"
#include "engine/translate/invalidation.hpp"
#include "engine/translate/linking.hpp"
#include "engine/translate/tiers.hpp"

namespace eaves::engine {
namespace {

// A vfork child leaves emptying to its parent, since it could be killed while it halts the others.
bool must_empty_cache(const Engine& engine, const Thread& thread) {
  return engine.cache.nearly_full() && thread.process->owns_journal;
}

void empty_cache(Engine& engine, Thread& thread) {
  engine.threads.halt_others(thread, Threads::Scope::address_space);
  if (const Locked locked(engine.lock); engine.cache.nearly_full()) discard_translations(engine);
  engine.threads.release(thread);
}

// Does whatever the thread's attention was wanted for. The thread has stopped just before its
// target, and its counts are exact.
void handle_stop(Engine& engine, Thread& thread) {
  thread.attention = false;
  engine.threads.leave_safe_point(thread);
  engine.write_protection.release_written(thread);
  engine.clients.notify(&Client::thread_stopped, thread);
  if (must_empty_cache(engine, thread)) empty_cache(engine, thread);
  if (thread.signals.caught) deliver(engine, thread);
}

bool make_move_locked(Engine& engine, Thread& thread) {
  const Locked locked(engine.lock);
  if (Context* hot = std::exchange(thread.hot, nullptr)) optimise_if_hot(engine, thread, *hot);
  const bool moved = navigate(engine, thread);
  if (!moved) {
    leave_by_no_edge(engine, thread);
    catch_fetch_fault(engine, thread);
  }
  return moved;
}

void make_move(Engine& engine, Thread& thread) {
  while (!(thread.hot == nullptr && try_link(thread) != nullptr) &&
         !make_move_locked(engine, thread))
    deliver(engine, thread);
}

// Handles one reason for an exit. Each function returns whether the thread has a move left to make;
// if not, it has set the thread's code.
class ExitHandler {
 public:
  ExitHandler(Engine& engine, Thread& thread, Exit& exit)
      : engine_(engine), thread_(thread), exit_(exit) {}

  bool operator()(Exit::ByLink) const { return true; }
  bool operator()(Exit::WatchedFlop) const { return true; }
  bool operator()(Exit::FromClient) const {
    if (thread_.move.kind == Move::Kind::ret) pop_shadow_entry(thread_);
    return true;
  }

  bool operator()(Exit::Branch) const { give_up("a branch was not laid out"); }
  bool operator()(const Exit::Edge& edge) const {
    const Locked locked(engine_.lock);
    Context& context = *thread_.context;
    if (!connect_edge(engine_, *context.routine, exit_)) return true;
    if (edge.counter_slot != 0)
      ++thread_.counter(engine_.contexts.counter_for(context, edge.counter_slot));
    add_heat(context, 1);
    return continue_at(edge.target_code);
  }
  bool operator()(const Exit::WarmLoop& loop) const {
    if (thread_.context->routine->retired) return (*this)(Exit::StaleCode{});
    const Locked locked(engine_.lock);
    add_heat(*thread_.context, warm_period(engine_));
    return continue_at(loop.target_code);
  }
  bool operator()(const Exit::MissingPage& page) const {
    const Locked locked(engine_.lock);
    engine_.contexts.counter_for(*thread_.context, page.counter_slot);
    thread_.code = page.retry;
    return false;
  }
  bool operator()(const Exit::FirstFlop& flop) const {
    const Locked locked(engine_.lock);
    if (thread_.context->cold) return resume_on_kept_path();
    engine_.contexts.note_flop(*thread_.context);
    thread_.code = flop.retry;
    return false;
  }

  bool operator()(const Exit::Checkpoint& checkpoint) const {
    const Locked locked(engine_.lock);
    const Site site{.node = checkpoint.node, .fragment = checkpoint.fragment};
    thread_.stop_site = &site;
    thread_.stop_code = 0;
    settle(engine_, thread_);
    if (checkpoint.has_flop)
      keep_path(engine_, thread_, thread_.regs[rsp]);
    else
      keep_hot_path(engine_, thread_);
    return true;
  }

  bool operator()(Exit::StaleCode) const {
    const Locked locked(engine_.lock);
    retire(engine_, *thread_.context->routine);
    take_back_block(engine_, thread_);
    return true;
  }

  bool operator()(Exit::SystemCall) const {
    if (thread_.context->cold && needs_path(thread_.regs)) {
      const Locked locked(engine_.lock);
      thread_.target = thread_.move.from;
      return resume_on_kept_path();
    }
    if (make_system_call(engine_, thread_)) return true;
    thread_.target = thread_.move.from;
    return (*this)(Exit::Stop{});
  }
  bool operator()(Exit::Cpuid) const {
    emulate_cpuid(thread_.regs);
    return true;
  }
  bool operator()(Exit::Mark) const {
    engine_.clients.ask(&Client::take_request, thread_, nullptr);
    return true;
  }
  bool operator()(Exit::StackSwitch) const {
    const Locked locked(engine_.lock);
    switch_stacks(engine_, thread_);
    return true;
  }
  bool operator()(Exit::Stop) const {
    std::unique_lock locked(engine_.lock);
    settle(engine_, thread_);
    locked.unlock();
    handle_stop(engine_, thread_);
    return true;
  }

 private:
  bool resume_on_kept_path() const {
    take_back_block(engine_, thread_);
    keep_path(engine_, thread_, thread_.regs[rsp]);
    return true;
  }

  // Resumes the thread in the same context, which is first optimised if it has become hot.
  bool continue_at(const std::uint8_t* baseline) const {
    Context& context = *thread_.context;
    optimise_if_hot(engine_, thread_, context);
    thread_.code = best_code(context, thread_.target, baseline);
    return false;
  }

  Engine& engine_;
  Thread& thread_;
  Exit& exit_;
};

// Returns the thread's exit. A branch is laid out first, and replaced by the edge that it takes.
Exit& exit_taken(Engine& engine, Thread& thread) {
  Exit& exit = engine.cache.exit(thread.exit);
  if (exit.as<Exit::Branch>() == nullptr) return exit;
  const Locked locked(engine.lock);
  thread.exit = edge_taken(engine, *thread.context->routine, exit, thread.flags);
  thread.target = engine.cache.exit(thread.exit).target;
  return engine.cache.exit(thread.exit);
}

void leave_dispatcher(Engine& engine, Thread& thread) {
  engine.clients.notify(&Client::dispatcher_leaving, thread);
  if (must_empty_cache(engine, thread)) thread.attention = true;
}

}  // namespace

void dispatch(Thread& thread) {
  try {
    Engine& engine = *thread.engine;
    Exit& exit = exit_taken(engine, thread);
    engine.clients.notify(&Client::dispatcher_entered, thread);
    if (std::visit(ExitHandler(engine, thread, exit), exit.reason)) make_move(engine, thread);
    leave_dispatcher(engine, thread);
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

void start_thread(Thread& thread) {
  Engine& engine = *thread.engine;
  thread.pid = static_cast<std::int32_t>(system_call(SYS_getpid));
  thread.tid = static_cast<std::int32_t>(system_call(SYS_gettid));
  use_own_signal_stack(thread);
  thread.times.start_sampling(engine_signal);
  apply_mask(thread);
  engine.threads.leave_safe_point(thread);
  make_move(engine, thread);
  leave_dispatcher(engine, thread);
}

}  // namespace eaves::engine
