#include "engine/dispatch/navigate.hpp"

#include <algorithm>
#include <optional>

#include "engine/dispatch/cold_paths.hpp"
#include "engine/dispatch/fast_growth.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/engine.hpp"
#include "engine/translate/invalidation.hpp"
#include "engine/translate/tiers.hpp"

namespace eaves::engine {
namespace {

using capture::Arrival;
using capture::Origin;

// A link with this hook is never taken on the fast path.
constexpr Hook to_dispatcher;

// Gives a thread another context and move for as long as this lives.
class OtherMove {
 public:
  OtherMove(Thread& thread, Context& source, const Move& move, Address target)
      : thread_(thread),
        context_(std::exchange(thread.context, &source)),
        move_(std::exchange(thread.move, move)),
        target_(std::exchange(thread.target, target)) {}
  OtherMove(const OtherMove&) = delete;
  OtherMove& operator=(const OtherMove&) = delete;
  ~OtherMove() {
    thread_.context = context_;
    thread_.go(move_, target_);
  }

 private:
  Thread& thread_;
  Context* context_;
  Move move_;
  Address target_;
};

class Navigator {
 public:
  Navigator(Engine& engine, Thread& thread) : engine_(engine), thread_(thread) {}

  // Finds or makes the link for the thread's move. A move that depends on the thread's stack, as a
  // longjmp does, cannot have one, so the thread is first put in the right context to resume there.
  Link* link() {
    for (;;) {
      Link* known = Links::find(thread_.context, thread_.move, thread_.target);
      if (known != nullptr && is_live(*known)) return known;
      if (revives(known)) continue;
      if (known != nullptr && known == thread_.context->usual_return) {
        thread_.context->usual_return = nullptr;
        continue;
      }
      if (const Hook* hook = engine_.clients.ask(&Client::find_redirect, thread_))
        return &add_redirect(*hook);
      if (!engine_.routines.is_code(thread_.target)) return nullptr;
      if (const std::optional<Destination> destination = resolve()) return &add_link(*destination);
    }
  }

  // The same for a call or jump that the thread has made before, in a cold context.
  Link* link_again(bool must_keep) {
    Link* known = Links::find(thread_.context, thread_.move, thread_.target);
    const bool replaces = known != nullptr && must_keep && known->context->cold;
    if (known != nullptr && !replaces && (known->redirects() || !known->context->routine->retired))
      return known->redirects() ? nullptr : known;
    is_retracing_ = true;
    must_keep_ = must_keep;
    const std::optional<Destination> destination =
        engine_.routines.is_code(target()) ? resolve() : std::nullopt;
    if (!destination) return nullptr;
    Link& link = add_link(*destination);
    if (replaces) {
      known->is_replaced = true;
      aim(*known);
    }
    return &link;
  }

 private:
  struct Destination {
    Context* context;
    Arrival arrival;
    bool pushes_shadow_entry = false;
  };

  static bool is_live(const Link& link) {
    return link.redirects() || !link.context->routine->retired;
  }

  // Searching is of use only if the routine that is there now has had a link before.
  bool restores(Link& retired) {
    const Routine* routine = engine_.routines.live_at(retired.context->routine->entry);
    return routine != nullptr && routine->revivals != 0 && Links::restore(retired);
  }

  // Revives the routines that the move may lead to. Returns whether an earlier link serves again.
  bool revives(Link* known) {
    for (const Context* context : {known != nullptr ? known->context : nullptr, thread_.context})
      if (context != nullptr && context->routine->retired)
        revive_code_at(engine_, thread_, context->routine->entry);
    if (thread_.move.kind == Move::Kind::call || !runs_in(*thread_.context))
      revive_code_at(engine_, thread_, target());
    return known != nullptr && (is_live(*known) || restores(*known));
  }

  [[nodiscard]] Address target() const { return thread_.target; }
  [[nodiscard]] Routine& target_routine() const { return *engine_.routines.at(target()); }
  [[nodiscard]] Context& target_root() const {
    return engine_.contexts.root(target_routine(), Origin::thread, thread_.context->zone);
  }
  [[nodiscard]] bool runs_in(const Context& context) const {
    return engine_.routines.stays_in(*context.routine, target());
  }
  [[nodiscard]] bool targets_function() const {
    const Routine& routine = target_routine();
    return routine.bounds && routine.entry == target();
  }

  std::optional<Destination> resolve() {
    Context& here = *thread_.context;
    switch (thread_.move.kind) {
      case Move::Kind::call: return call(here);
      case Move::Kind::jump: return jump(here);
      case Move::Kind::ret: return ret(here);
      case Move::Kind::begin: return Destination{&here, Arrival::call};
      case Move::Kind::handover: return hand_over(here);
      case Move::Kind::resume: break;
    }
    if (runs_in(here)) return Destination{&here, Arrival::resume};
    if (!unwind()) resume_in(target_root());
    return std::nullopt;
  }

  [[nodiscard]] bool needs_path(const Routine& routine) const {
    return !routine.is_ordinary && ((routine.hook != nullptr && routine.hook->needs_path) ||
                                    engine_.clients.ask(&Client::needs_path, routine));
  }

  // If the target needs its true path, gives the thread that path, and the move must be made anew.
  bool leaves_cold_context() {
    if (!thread_.context->cold || !needs_path(target_routine())) return false;
    keep_path(engine_, thread_, thread_.regs[rsp]);
    return true;
  }

  std::optional<Destination> call(Context& caller) {
    if ((!is_retracing_ && keep_path_of_moved_frame(engine_, thread_)) || leaves_cold_context())
      return std::nullopt;
    const Move& move = thread_.move;
    Routine& routine = target_routine();
    Context* host = engine_.clients.ask(&Client::find_host, caller, routine);
    const Contexts::Callee callee =
        engine_.contexts.descend(host != nullptr ? *host : caller, routine, Origin::call, move,
                                 must_keep_ || needs_path(routine));
    // A cold path needs its recursive calls, but not those within a routine, as of a retpoline.
    if (move.direct && &callee.context == &caller &&
        !(caller.serves_all_callers() && target() == routine.entry)) {
      // The return address identifies such a call, so direct recursion needs no shadow stack.
      if (std::ranges::count(routine.own_returns, move.from + move.length) == 0)
        routine.own_returns.push_back(move.from + move.length);
      return Destination{&caller, Arrival::call};
    }
    const bool needs_shadow_entry = !callee.is_child || &routine == caller.routine;
    if (needs_shadow_entry) expect_shadow_entries(callee.context);
    return Destination{&callee.context, Arrival::call, needs_shadow_entry};
  }

  Destination hand_over(Context& opener) {
    const Origin origin = thread_.move.from == Move::to_region().from ? Origin::region
                          : thread_.move.from == Move::to_task().from ? Origin::task
                                                                      : Origin::extension;
    Routine& routine = target_routine();
    const bool must_keep = origin != Origin::extension || must_keep_ || target() != routine.entry ||
                           needs_path(routine);
    Context& body = engine_.contexts.descend(opener, routine, origin, {}, must_keep).context;
    body.is_extension = body.cold;
    expect_shadow_entries(body);
    return {&body, Arrival::call};
  }

  std::optional<Destination> jump(Context& here) {
    if (runs_in(here)) return Destination{&here, Arrival::branch};
    if (target() == engine_.program_entry) return new_root();
    // The jump may come back from a cold part, or be a tail call that folds as a call would.
    for (Context* tail = &here; tail->origin == Origin::jump; tail = tail->parent) {
      const Routine& routine = *tail->parent->routine;
      if (!routine.retired && routine.holds(target()) &&
          (target() != routine.entry ||
           engine_.contexts.can_fold_jump(*tail->parent, here, thread_.move.from)))
        return Destination{tail->parent, Arrival::jump};
    }
    if (!thread_.move.direct && !targets_function() && unwind()) return std::nullopt;
    if (leaves_cold_context()) return std::nullopt;
    return tail_call(here);
  }

  std::optional<Destination> ret(Context& here) {
    for (Context* tail = &here;; tail = tail->parent) {
      if (std::ranges::count(tail->routine->own_returns, target()) != 0 && runs_in(*tail))
        return Destination{tail, Arrival::resume};
      const bool returns_there = tail->returns_to(target()) ||
                                 Links::find(tail, Move::shared_return().from, target()) != nullptr;
      if (returns_there && runs_in(*tail->parent))
        return Destination{tail->parent, Arrival::resume};
      if (tail->origin != Origin::jump) break;
    }
    if (engine_.coroutines.resume(thread_, thread_.regs[rsp] - sizeof(Address)))
      return std::nullopt;
    // A return to the start of a function is a retpoline, or the start of a coroutine.
    if (targets_function() && !runs_in(here))
      return here.origin == Origin::thread ? new_root() : tail_call(here);
    if (!unwind()) resume_in(target_root());
    return std::nullopt;
  }

  Destination tail_call(Context& caller) {
    return {&engine_.contexts.tail(caller, target_routine(), thread_.move.from), Arrival::jump};
  }

  Destination new_root() { return {&target_root(), Arrival::call}; }

  void resume_in(Context& context) {
    thread_.context = &context;
    thread_.move = Move::after_call();
  }

  // Resumes in the nearest caller that holds the target, if there is one.
  bool unwind() {
    const Address stack = thread_.regs[rsp];
    const SignalState& signals = thread_.signals;
    Context* innermost = thread_.context;
    ShadowEntry* shadow_top = thread_.shadow_top;
    while (shadow_top->slot < stack ||
           (signals.on_alternate_stack(shadow_top->slot) && !signals.on_alternate_stack(stack)))
      innermost = shadow_top++->context;

    constexpr int further_entries = 16;
    for (int tries = 0; innermost != nullptr && tries < further_entries; ++tries) {
      for (Context* caller = innermost; caller != nullptr;
           caller = caller->origin == Origin::cold ? nullptr : caller->parent) {
        if (!caller->routine->holds(target()) || !runs_in(*caller)) continue;
        thread_.shadow_top = shadow_top;
        resume_in(*caller);
        return true;
      }
      innermost = shadow_top++->context;
    }
    return false;
  }

  Link& add_redirect(const Hook& hook) {
    Context& source = *thread_.context;
    Link& link = engine_.links.add(source, thread_.move, target(), source, Arrival::call);
    link.hook = &hook;
    engine_.links.publish(link);
    return link;
  }

  Link& add_link(Destination to) {
    Context& source = *thread_.context;
    const bool is_cut_off = to.context->routine->retired && to.arrival == Arrival::branch;
    if (to.context->routine->retired)
      to.context = &engine_.contexts.successor(*to.context, target());
    if (is_cut_off) to.arrival = Arrival::resume;
    const bool is_usual = thread_.move.kind == Move::Kind::ret && to.arrival == Arrival::resume &&
                          to.context == usual_caller(source) &&
                          source.called().returns_to(target());
    Link& link = engine_.links.add(source, is_usual ? Move::usual_return() : thread_.move, target(),
                                   *to.context, to.arrival, to.pushes_shadow_entry);
    if (is_cut_off)
      engine_.journal.add(format::TallyRecord{no_edge(source, link.from), link.counter});
    Routine& routine = *to.context->routine;
    if (target() == routine.entry && (to.arrival == Arrival::call || to.arrival == Arrival::jump))
      link.hook = routine.hook;
    if (thread_.move.kind == Move::Kind::ret && to.arrival == Arrival::resume &&
        returns_to_dispatcher(source))
      link.hook = &to_dispatcher;
    const bool is_wanted = engine_.clients.ask(&Client::link_added, link);
    routine.is_ordinary |= routine.bounds && routine.hook == nullptr && !is_wanted &&
                           routine.entry != engine_.program_entry;
    engine_.links.publish(link);
    link_return_early(engine_, link, thread_.move);
    return link;
  }

  Engine& engine_;
  Thread& thread_;
  bool is_retracing_ = false;  // the stack is that of a later moment
  bool must_keep_ = false;
};

}  // namespace

bool navigate(Engine& engine, Thread& thread) {
  while (thread.is_at_hooked_return()) thread.return_hook->leave(thread);
  for (;;) {
    Link* link = Navigator(engine, thread).link();
    if (link == nullptr) return false;
    if (link->redirects()) {
      if (!link->hook->try_enter(thread, *link)) link->hook->enter(thread, *link);
      continue;
    }
    Routine& routine = *link->context->routine;
    if (link->code == nullptr) link->code = code_for(engine, *link->context, link->target);
    if (routine.retired) continue;
    if (link->code == nullptr) return false;
    if (const Hook* hook = link->hook) hook->enter(thread, *link);
    take(thread, *link, link->code);
    return true;
  }
}

const Link* link_for(Thread& thread, Context& source, const Move& move, Address target) {
  const OtherMove other(thread, source, move, target);
  Engine& engine = *thread.engine;
  return engine.routines.is_code(target) ? Navigator(engine, thread).link() : nullptr;
}

const Link* link_again(Thread& thread, Context& source, const Move& move, Address target,
                       bool must_keep) {
  const OtherMove other(thread, source, move, target);
  return Navigator(*thread.engine, thread).link_again(must_keep);
}

void switch_stacks(Engine& engine, Thread& thread) {
  keep_path(engine, thread, thread.left_stack);
  Routine& routine = *thread.context->routine;
  engine.coroutines.suspend(thread, thread.left_stack);
  // swapcontext saves the stack pointer as it will be after the return.
  const Address stack = thread.regs[rsp];
  if (!engine.coroutines.resume(thread, stack) &&
      !engine.coroutines.resume(thread, stack - sizeof(Address)))
    thread.context = &engine.contexts.root(routine, Origin::thread, thread.context->zone);
  thread.move = Move::after_call();
}

void expect_shadow_entries(Context& context) {
  if (std::exchange(context.may_pop_shadow_entry, true)) return;
  set_optimised(context, false);
  for (const Link* link = context.outgoing; link != nullptr; link = link->next_outgoing)
    if (link->arrival == Arrival::jump) expect_shadow_entries(*link->context);
}

}  // namespace eaves::engine
