// Manages the thread areas (core/layout.hpp), allocates counters, and halts threads. A counter has
// the same offset in every thread area. A later thread reuses the area of one that has ended and
// adds to its counts, so there are only as many areas as threads were alive at once.
#pragma once

#include <atomic>
#include <cstdint>

#include "engine/core/layout.hpp"
#include "engine/core/lock.hpp"
#include "engine/core/pool.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

class Threads {
 public:
  Threads(const Layout& layout, Journal& journal, std::uint64_t event_bytes)
      : layout_(layout), journal_(journal), event_budget_{event_bytes / sizeof(Event)} {}

  // The functions down to fork() need the engine's lock.
  // add() returns a Thread with an empty shadow stack, or null if there is no memory for one.
  Thread* add(Engine& engine);
  // Whether `count` counters can be allocated without growing the files, as the fast path requires.
  [[nodiscard]] bool has_room(std::uint32_t count) const {
    return counters_end_ + count * sizeof(std::int64_t) <= Layout::counters_offset + counter_bytes_;
  }
  Counter new_counters(std::uint32_t count) {
    const auto first = static_cast<Counter>(counters_end_);
    counters_end_ += count * sizeof(std::int64_t);
    if (!has_room(0)) grow_counters();
    return first;
  }
  // Allocates a counter, and records in the journal what it counts.
  Counter new_tally(const format::Meaning& meaning) {
    const Counter counter = new_counters(1);
    journal_.add(format::TallyRecord{meaning, counter});
    return counter;
  }
  // Removes all addresses in the code cache from the shadow stacks. No thread may be running.
  void forget_continuations();

  // Makes `survivor` the only thread of a forked child. It counts from zero, in files of its own.
  void fork(Thread& survivor);

  // Brings the other threads to a safe point (Thread::at_safe_point), and keeps them there until
  // release(). The caller may first be halted by another thread, so it must be ready for that. No
  // thread may hold the engine's lock while it halts others or is at a safe point.
  enum class Scope : std::uint8_t { own_process, address_space };
  void halt_others(Thread& self, Scope scope);
  void release(const Thread& self);
  // Whether no thread but `self` is in translated code or in the dispatcher. Needs the engine's
  // lock.
  [[nodiscard]] bool are_others_safe(const Thread& self) const;
  // Leaves the safe point, but first waits for as long as another thread is halting this one.
  void leave_safe_point(Thread& self);

  // Lets the signal handler recover from a fault in the engine's own memory, which means a full
  // disk or a shadow stack that must grow. Returns false for any other fault.
  bool handle_own_fault(Thread& self, int signal, Address address);
  [[nodiscard]] bool is_halt(const siginfo_t& info) const;

 private:
  Thread* build_area();
  void grow_counters();
  void open_files(Thread& thread);
  void request_halt(Thread& thread);
  [[nodiscard]] bool is_halted(const Thread& thread) const;

  const Layout& layout_;
  Journal& journal_;
  EventBudget event_budget_;
  Pool<Thread*> threads_;
  std::uint32_t next_area_ = 0;
  Address counters_end_ = Layout::counters_offset;
  Address counter_bytes_ = 64 * page_bytes;       // mapped in every thread area
  std::atomic<std::uint32_t> halter_ = 0;         // the id of the thread that is halting
  std::atomic<bool> has_signalled_ = false;       // whether a request was ever sent
  std::atomic<const Process*> halted_ = nullptr;  // whose threads halt; null for all
};

}  // namespace eaves::engine
