// The client that logs the parallel regions, barriers and locks of libgomp and libomp.
//
// libgomp has no interface for tools, so the functions that compilers call are hooked, and so are
// the bodies that a runtime is handed. Threads share memory, so each learns at the end of a wait
// whom it has waited for, and its events need no matching afterwards.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "engine/thread/client.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine::openmp {

enum class Construct : std::uint8_t {
  gnu_fork,   // takes the body's argument second
  llvm_fork,  // takes the number of its arguments second, and the first of them fourth
  body,
  task,
  barrier,
  barrier_rest,  // the second part of a barrier, which only some threads call
  task_wait,
  unlock,      // gets no hook
  lock,        // takes the lock first
  llvm_lock,   // takes it third
  global_lock  // takes none
};

struct ConstructHook : Hook {
  Construct construct;
};

// The hook of each construct (constructs.cpp).
const ConstructHook& hook_of(Construct construct);

struct Member;

// The time at which a thread came to a barrier, and below that the thread's number, so that the
// greatest value is the latest arrival.
using Arrival = std::atomic<std::uint64_t>;

// One run of a parallel region. Its master owns it.
struct alignas(64) Team {
  std::atomic<const Context*> opener = nullptr;  // null unless the region is running
  Address argument = 0;                          // of the body, which gets it in the next
  Register argument_in = rdi;
  std::int64_t forked = 0;
  Member* master = nullptr;
  bool is_outermost = false;
  // Barriers use these in turn, since a thread may be at the next while another has yet to leave.
  alignas(64) std::array<Arrival, 2> at_barrier{};
  Arrival at_end{};
  std::atomic<Member*> finished = nullptr;  // the workers that are done with the body
};

// A hooked function that a thread is in.
struct Frame {
  Construct construct;
  Address stack;  // after its return
  const Link* link;
  std::int64_t began;
  Team* team;
  std::uint32_t barriers;  // of a body: how many the thread has come to
  // Of a wait: where arrivals are noted, if anywhere. Of a task: the same for the wait that it
  // interrupts, whose place is `waited_in`.
  Arrival* arrival;
  capture::ContextId waited_in;
  std::atomic<std::int32_t>* holder;  // of a lock
  std::int32_t held_by;               // when the thread came to the lock
};

// The client's state for one thread.
struct Member {
  static constexpr std::size_t deepest = 64;

  [[nodiscard]] Frame* top() { return depth != 0 ? &frames[depth - 1] : nullptr; }

  Thread* thread = nullptr;
  Member* creator = nullptr;
  Member* older = nullptr;  // in the list of all
  std::array<Frame, deepest> frames{};
  std::size_t depth = 0;
  std::array<Team, 4> teams;  // that it is the master of, the outermost first
  std::size_t open_teams = 0;

  std::atomic<Team*> joining = nullptr;  // the team at whose end the thread waits, or was last
  Member* next_finished = nullptr;
  bool has_worked = false;

  std::atomic<const Link*> locking = nullptr;  // the followed call for a lock that it is in
  std::uint32_t locks = 0;                     // taken since `locks_since`
  std::int64_t locks_since = 0;
};

class Monitor : public Client {
 public:
  explicit Monitor(Engine& engine) : engine_(engine) {}

  const Hook* find_hook(std::string_view symbol) override;
  void module_loaded(const Module& module, const ElfImage& image,
                     const capture::Module& file) override;
  bool link_added(Link& link) override;
  bool needs_path(const Routine& routine) override { return construct_at(routine) != nullptr; }
  void thread_starting(Thread& thread, const Thread* parent) override;
  void thread_ending(Thread& thread) override;
  void forked(Thread& survivor) override;

  // Makes the thread's state, unless it has one. Needs the engine's lock.
  Member& admit(Thread& thread);

  // Records the call in the journal, once for each context. Needs the engine's lock.
  void add_lock_call(const capture::LockCall& call);

  // The thread that took a lock last, plus one, by a hash of the lock's address.
  struct alignas(64) Holder {
    std::atomic<std::int32_t> thread = 0;
  };
  std::array<Holder, 251> holders;
  std::atomic<Member*> newest = nullptr;
  std::int64_t started = now_ticks();

 private:
  [[nodiscard]] const Construct* construct_at(const Routine& routine) const;

  Engine& engine_;
  std::set<capture::ContextId> lock_calls_;
  bool mentions_openmp_ = false;  // whether the module that is being loaded has such a symbol
  std::map<std::pair<const Module*, Address>, Construct> entries_;
};

// Lets optimised code return directly from the context, and from those that it has jumped to. Needs
// the engine's lock.
void unhook_return(Context& context);

// Logs the wait of a worker at the end of its last region, and its idle time from there until it
// starts on the `next`, if there is one. The log must have room for two events.
void stop_idling(Member& member, std::int64_t now, const Team* next);

}  // namespace eaves::engine::openmp
