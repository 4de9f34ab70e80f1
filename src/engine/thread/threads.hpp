// The thread areas of the program's threads, and the counters that all of them have. A thread area
// is used again once its thread has ended, counts included, so their number is that of threads
// alive at once.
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
  Threads(const Layout& layout, Journal& journal) : layout_(layout), journal_(journal) {}

  // These need the engine's lock.
  // A living Thread with no shadow-stack entries, or null if there is no memory for one.
  Thread* add(Engine& engine);
  // Whether so many counters can be had without a call of any function.
  [[nodiscard]] bool has_room(std::uint32_t count) const {
    return counters_end_ + count * sizeof(std::int64_t) <= Layout::counters_offset + counter_bytes_;
  }
  Counter new_counters(std::uint32_t count) {
    const auto first = static_cast<Counter>(counters_end_);
    counters_end_ += count * sizeof(std::int64_t);
    if (!has_room(0)) grow_counters();
    return first;
  }
  // In a forked child: `survivor` is the only thread, and counts from zero in files of its own.
  void fork(Thread& survivor);

  // Brings other threads to rest, and keeps them there until release(). No thread may hold the
  // engine's lock while it halts others or rests, and it must be ready to rest itself.
  enum class Scope : std::uint8_t { own_process, address_space };
  void halt_others(Thread& self, Scope scope);
  void release(const Thread& self);
  // Stays at rest for as long as another thread is halting.
  void leave_rest(Thread& self);

  // For the signal handler: mends a fault in the engine's own memory, if that is what it was.
  bool mend_fault(Thread& self, int signal, Address address);
  [[nodiscard]] bool is_halt(const siginfo_t& info) const;

 private:
  Thread* build_area();
  void grow_counters();
  void open_files(Thread& thread);
  void ask_to_rest(Thread& thread);
  [[nodiscard]] bool is_halted(const Thread& thread) const;

  const Layout& layout_;
  Journal& journal_;
  Pool<Thread*> threads_;
  std::uint32_t next_area_ = 0;
  Address counters_end_ = Layout::counters_offset;
  Address counter_bytes_ = 64 * page_bytes;       // mapped in every thread area
  std::atomic<std::uint32_t> halter_ = 0;         // a thread id
  std::atomic<bool> has_asked_ = false;           // any thread to rest, by a signal
  std::atomic<const Process*> halted_ = nullptr;  // null for all
};

}  // namespace eaves::engine
