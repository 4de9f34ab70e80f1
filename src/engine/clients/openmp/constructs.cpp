// Follows a thread through the constructs of OpenMP.
//
// This file is part of the fast path (dispatch/follow.hpp).
#include "engine/clients/openmp/openmp.hpp"

namespace eaves::engine::openmp {
namespace {

using Kind = Event::Kind;

// No step logs more events than this.
constexpr std::uint32_t most_events_at_once = 4;
// These are in ticks, of which a microsecond has about 3,000. A shorter wait for a task or for a
// lock that the thread itself held last is only the cost of the call.
constexpr std::int64_t shortest_wait = 3'000;
// The hooks of a lock take about 0.1 µs, partly while it is held. So one that a thread takes more
// often than this loses them, and its waits are found from time samples.
constexpr std::int64_t least_lock_period = 15'000;
constexpr std::uint32_t locks_per_check = 1024;

constexpr int thread_bits = 14;

// Times in an Arrival count from the start of the process, in units of 16 ticks.
void arrive(Arrival& arrival, const Thread& thread, std::int64_t now) {
  const std::uint64_t own =
      word(now - client<Monitor>->started) / 16 << thread_bits | thread.number % (1 << thread_bits);
  std::uint64_t known = arrival.load(std::memory_order_relaxed);
  while (known < own && !arrival.compare_exchange_weak(known, own, std::memory_order_relaxed)) {
  }
}

// Says in `wait` which thread came last, and when. Without an arrival, all of it was waiting.
void blame(Event& wait, const Arrival* arrival, std::int64_t now) {
  wait.other = now;
  if (arrival == nullptr) return;
  const std::uint64_t last = arrival->load(std::memory_order_relaxed);
  const auto time = static_cast<std::int64_t>(last >> thread_bits) * 16 + client<Monitor>->started;
  wait.other = std::max(std::min(time, now), wait.begin);
  wait.peer = static_cast<std::int32_t>(last % (1 << thread_bits));
}

bool is_wait(Construct construct) { return construct >= Construct::barrier; }
bool is_lock(Construct construct) { return construct >= Construct::lock; }

// The thread is at the entry of a function that takes a lock.
Address lock_of(Construct construct, const Thread& thread, const Link& link) {
  if (construct == Construct::global_lock) return link.target;
  return thread.regs[construct == Construct::lock ? rdi : rdx];
}

class Follower {
 public:
  explicit Follower(Member& member)
      : member_(member), thread_(*member.thread), log_(thread_.events), now_(now_ticks()) {}

  void enter(const Link& link, Construct construct) {
    const Address stack = thread_.regs[rsp] + sizeof(Address);
    // A tail call shares its stack with the frame that makes it. Any other frame is over by now.
    const bool is_call = thread_.move.kind == Move::Kind::call;
    while (member_.depth != 0 && member_.top()->stack < stack + (is_call ? 1 : 0)) drop_top();
    Frame frame{.construct = construct, .stack = stack, .link = &link, .began = now_};
    // A wait needs room for the task that may interrupt it.
    if (member_.depth + (is_wait(construct) ? 1 : 0) < Member::deepest && begin(frame))
      member_.frames[member_.depth++] = frame;
    await_top();
  }

  // Returns false if the frame's lock may have to lose a hook, and `may_unhook` is not set.
  bool leave(bool may_unhook) {
    if (const Frame* frame = member_.top()) {
      if (is_lock(frame->construct) &&
          (member_.locks == locks_per_check || frame->link->hook == nullptr)) {
        if (!may_unhook) return false;
        unhook_if_frequent(*frame->link);
      }
      --member_.depth;
      end(*frame);
    }
    await_top();
    return true;
  }

 private:
  void await_top() {
    thread_.await_return(hook_of(Construct::body), member_.depth != 0 ? member_.top()->stack : 0);
  }

  void drop_top() {
    const Frame& frame = member_.frames[--member_.depth];
    if (frame.construct <= Construct::llvm_fork)
      member_.teams[--member_.open_teams].opener = nullptr;
  }

  [[nodiscard]] bool is_in_mpi() const {
    const Event& pending = log_.pending();
    return pending.kind != Kind::none && pending.is_mpi() && pending.end == 0;
  }

  // Returns whether the frame's return is of interest.
  bool begin(Frame& frame) {
    if (is_in_mpi()) return false;
    switch (frame.construct) {
      case Construct::gnu_fork: return fork(frame, thread_.regs[rsi], rdi);
      case Construct::llvm_fork:
        return fork(frame, static_cast<int>(thread_.regs[rsi]) > 0 ? thread_.regs[rcx] : 0, rdx);
      case Construct::body: return begin_body(frame);
      case Construct::task: return begin_task(frame);
      default: break;
    }
    if (member_.depth != 0 && is_wait(member_.top()->construct)) return false;
    return is_lock(frame.construct) ? begin_lock(frame) : begin_barrier(frame);
  }

  void end(const Frame& frame) {
    switch (frame.construct) {
      case Construct::gnu_fork:
      case Construct::llvm_fork: return join(frame);
      case Construct::body: return end_body(frame);
      case Construct::task: return end_task(frame);
      default: return is_lock(frame.construct) ? end_lock(frame) : end_wait(frame.arrival);
    }
  }

  void log_span(Kind kind, const Frame& frame, const Context& context) {
    if (log_.pending().end != 0) log_.finish(log_.pending().end);
    log_.add({.begin = frame.began, .end = now_, .place = context.id.index, .kind = kind});
  }

  void begin_wait(capture::ContextId place, Arrival* arrival) {
    log_.begin(Kind::barrier, place, now_);
    if (arrival != nullptr) arrive(*arrival, thread_, now_);
  }

  void end_wait(const Arrival* arrival) {
    Event& wait = log_.pending();
    if (wait.kind != Kind::barrier) return;
    blame(wait, arrival, now_);
    if (arrival != nullptr || now_ - wait.begin >= shortest_wait) return log_.finish(now_);
    wait.kind = Kind::none;
  }

  bool fork(Frame& frame, Address argument, Register argument_in) {
    if (member_.open_teams == member_.teams.size()) return false;
    Team& team = *(frame.team = &member_.teams[member_.open_teams++]);
    team.argument = argument;
    team.argument_in = argument_in;
    team.forked = now_;
    team.master = &member_;
    team.is_outermost = member_.depth == 0;
    team.finished.store(nullptr, std::memory_order_relaxed);
    team.opener.store(frame.link->context, std::memory_order_release);
    return true;
  }

  // Workers do not come back before the next region, so the master ends their waits for them.
  void join(const Frame& frame) {
    Team& team = *frame.team;
    end_wait(&team.at_end);
    member_.joining.store(nullptr, std::memory_order_relaxed);
    for (Member* worker = team.finished; worker != nullptr && worker->joining == &team;
         worker = worker->next_finished) {
      Event& wait = worker->thread->events.pending();
      blame(wait, &team.at_end, now_);
      wait.end = now_;
    }
    team.opener.store(nullptr, std::memory_order_relaxed);
    --member_.open_teams;
    log_span(team.is_outermost ? Kind::fork : Kind::nested_fork, frame, *frame.link->context);
  }

  // Several masters can have opened the same region at once. The body's argument tells their teams
  // apart. Without one, the team of the thread that created this one is the likeliest.
  Team* team_for(const Context* opener) {
    const auto team_of = [&](Member* master) -> Team* {
      if (master == nullptr) return nullptr;
      for (Team& team : master->teams) {
        if (team.opener.load(std::memory_order_acquire) == opener &&
            (team.argument == 0 || team.argument == thread_.regs[team.argument_in]))
          return &team;
      }
      return nullptr;
    };
    if (const Frame* top = member_.top())
      return top->construct <= Construct::llvm_fork ? top->team : nullptr;
    Team* team = team_of(member_.creator);
    for (Member* other = client<Monitor>->newest; team == nullptr && other != nullptr;
         other = other->older)
      team = team_of(other);
    return team;
  }

  bool begin_body(Frame& frame) {
    const Team* team = frame.team = team_for(frame.link->source);
    if (team == nullptr) return false;
    if (team->master == &member_) return true;
    const auto master = static_cast<std::int32_t>(team->master->thread->number);
    if (member_.joining != nullptr) {
      stop_idling(member_, now_, team);
    } else if (!member_.has_worked && team->is_outermost && master == 0) {
      // The worker's core has had nothing to do since the process began.
      log_.add({.begin = client<Monitor>->started,
                .end = now_,
                .other = team->forked,
                .place = frame.link->source->id.index,
                .peer = master,
                .kind = Kind::idle});
    }
    return member_.has_worked = true;
  }

  void end_body(const Frame& frame) {
    Team& team = *frame.team;
    log_span(Kind::body, frame, *frame.link->source);
    begin_wait(frame.link->source->id, &team.at_end);
    log_.pending().tag = static_cast<std::int32_t>(team.master->thread->number);
    member_.joining.store(&team, std::memory_order_relaxed);
    if (team.master != &member_) member_.next_finished = team.finished.exchange(&member_);
  }

  // A thread that runs a task is not waiting. It has waited so far for the task to be made, by
  // whichever thread.
  bool begin_task(Frame& frame) {
    const Event& wait = log_.pending();
    if (wait.kind != Kind::barrier || wait.end != 0) return false;
    const Frame* top = member_.top();
    if (top != nullptr && is_wait(top->construct)) {
      frame.arrival = top->arrival;
    } else if ((frame.team = member_.joining) != nullptr) {
      frame.arrival = &frame.team->at_end;
    }
    frame.waited_in = {wait.place};
    end_wait(nullptr);
    return true;
  }

  void end_task(const Frame& frame) {
    if (frame.team != nullptr) log_span(Kind::body, frame, *frame.link->source);
    begin_wait(frame.waited_in, frame.arrival);
    if (frame.team == nullptr) return;
    log_.pending().tag = static_cast<std::int32_t>(frame.team->master->thread->number);
    member_.joining.store(frame.team, std::memory_order_relaxed);
  }

  bool begin_barrier(Frame& frame) {
    Frame* body = member_.top();
    if (body == nullptr) return false;
    if (frame.construct != Construct::task_wait && body->construct == Construct::body) {
      if (frame.construct == Construct::barrier) ++body->barriers;
      frame.arrival = &body->team->at_barrier[body->barriers % 2];
    }
    begin_wait(frame.link->context->id, frame.arrival);
    return true;
  }

  bool begin_lock(Frame& frame) {
    // Either this thread sees that the hook is gone, or unhook_if_frequent() sees this thread.
    member_.locking = frame.link;
    if (frame.link->hook == nullptr) {
      member_.locking = nullptr;
      return false;
    }
    const Address lock = lock_of(frame.construct, thread_, *frame.link);
    auto& holders = client<Monitor>->holders;
    frame.holder = &holders[lock % holders.size()].thread;
    frame.held_by = frame.holder->load(std::memory_order_relaxed) - 1;
    log_.begin(Kind::lock, frame.link->context->id, now_);
    if (member_.locks++ == 0) member_.locks_since = now_;
    return true;
  }

  void end_lock(const Frame& frame) {
    member_.locking.store(nullptr, std::memory_order_relaxed);
    const auto self = static_cast<std::int32_t>(thread_.number);
    const std::int32_t last = frame.holder->exchange(self + 1, std::memory_order_relaxed) - 1;
    Event& wait = log_.pending();
    wait.peer = frame.held_by != self && frame.held_by >= 0 ? frame.held_by : last;
    wait.other = now_;
    // Taking a free lock from another core costs a few cache misses, which is no wait.
    if (wait.peer != self && wait.peer >= 0 && now_ - wait.begin >= shortest_wait / 4)
      return log_.finish(now_);
    wait.kind = Kind::none;
  }

  // The call's return keeps its hook until the last thread that is followed there has left.
  void unhook_if_frequent(const Link& link) {
    if (member_.locks == locks_per_check) {
      member_.locks = 0;
      if (now_ - member_.locks_since <= locks_per_check * least_lock_period) link.hook = nullptr;
    }
    if (link.hook != nullptr) return;
    log_.sum_of(link.context->id.index, Kind::lock).is_sampled = true;
    member_.locking = nullptr;
    for (const Member* other = client<Monitor>->newest; other != nullptr; other = other->older)
      if (other->locking == &link) return;
    unhook_return(*link.context);
  }

  Member& member_;
  Thread& thread_;
  EventLog& log_;
  const std::int64_t now_;
};

Construct construct_of(const Link& link) {
  const Hook* hook = link.hook;  // another thread may have taken it from a lock
  return hook != nullptr ? static_cast<const ConstructHook*>(hook)->construct : Construct::task;
}

// A function that opens a region also has the hook by which its body is handed over.
[[gnu::flatten]] bool try_enter(Thread& thread, const Link& link) {
  Member* member = state_of<Member>(thread);
  if (member == nullptr || !thread.events.has_room(most_events_at_once)) return false;
  const Construct construct = construct_of(link);
  const Hook* handover = construct <= Construct::llvm_fork ? link.context->routine->hook : nullptr;
  if (handover != nullptr && !handover->try_enter(thread, link)) return false;
  Follower(*member).enter(link, construct);
  return true;
}

[[gnu::flatten]] bool try_leave(Thread& thread) {
  return thread.events.has_room(most_events_at_once) &&
         Follower(*state_of<Member>(thread)).leave(false);
}

void enter(Thread& thread, const Link& link) {
  Member& member = client<Monitor>->admit(thread);
  thread.events.make_room(most_events_at_once);
  const Construct construct = construct_of(link);
  const Hook* handover = construct <= Construct::llvm_fork ? link.context->routine->hook : nullptr;
  if (handover != nullptr) handover->enter(thread, link);
  if (is_lock(construct))
    client<Monitor>->add_lock_call({lock_of(construct, thread, link), link.context->id});
  Follower(member).enter(link, construct);
}

void leave(Thread& thread) {
  thread.events.make_room(most_events_at_once);
  Follower(*state_of<Member>(thread)).leave(true);
}

constexpr auto construct_hooks = [] {
  std::array<ConstructHook, static_cast<std::size_t>(Construct::global_lock) + 1> hooks{};
  for (std::size_t i = 0; i < hooks.size(); ++i)
    hooks[i] = {{enter, try_enter, leave, try_leave}, static_cast<Construct>(i)};
  return hooks;
}();

}  // namespace

const ConstructHook& hook_of(Construct construct) {
  return construct_hooks[static_cast<std::size_t>(construct)];
}

[[gnu::flatten]] void stop_idling(Member& member, std::int64_t now, const Team* next) {
  EventLog& log = member.thread->events;
  const Team* team = member.joining.exchange(nullptr, std::memory_order_relaxed);
  Event& wait = log.pending();
  if (wait.kind != Kind::barrier) return;
  // The threads of a nested team can go on before its master is back.
  if (wait.end == 0) blame(wait, &team->at_end, now);
  const std::int64_t joined = wait.end != 0 ? std::min(wait.end, now) : now;
  Event idle{.begin = joined,
             .end = now,
             .other = now,
             .place = wait.place,
             .peer = wait.tag,
             .kind = Kind::idle};
  if (next != nullptr) {
    idle.other = std::max(next->forked, joined);
    idle.place = next->opener.load(std::memory_order_relaxed)->id.index;
    idle.peer = static_cast<std::int32_t>(next->master->thread->number);
  }
  log.finish(joined);
  if (joined != now) log.add(idle);
}

}  // namespace eaves::engine::openmp
