// The engine's state for one of the program's threads. %gs points at it, and the thread's counters
// follow it in memory, so translated code reaches both without a register.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/layout.hpp"
#include "engine/core/move.hpp"
#include "engine/core/registers.hpp"
#include "engine/record/journal.hpp"
#include "engine/record/time_recorder.hpp"
#include "engine/thread/limits.hpp"
#include "engine/thread/signal_state.hpp"
#include "engine/thread/vector_state.hpp"

namespace eaves::engine {

struct Context;
struct Engine;
struct Hook;
struct SeccompFilter;
struct Site;

// A call whose return does not lead to the parent of the context that it entered.
struct ShadowEntry {
  Address slot;  // of its return address, on the program's stack
  Context* context;
  Counter call = 0;  // the counter of the call's link, by which optimised code tells shadow-stack
                     // entries apart
};

// Threads that share signal actions and end together. A child made by vfork has its own.
struct Process {
  bool owns_journal = false;
  std::atomic<std::uint32_t> threads = 1;
  SignalActions actions{};
  Limits limits;
  std::atomic<const SeccompFilter*> seccomp_filter = nullptr;  // the newest for all its threads
};

struct Thread {
  Thread* self = this;
  Engine* engine = nullptr;

  // Where the thread is, or is going. Optimised code keeps none of this up to date.
  Context* context = nullptr;
  Address target = 0;
  const std::uint8_t* code = nullptr;  // the translation of `target`, for the gate to jump to
  Move move;
  ShadowEntry* shadow_top =
      nullptr;             // the newest; older ones follow it, and then one with the highest slot
  Context* hot = nullptr;  // has just become worth optimising
  Address left_stack = 0;  // the stack pointer before a switch of coroutines
  std::uint32_t exit = 0;  // by which it left the code cache
  std::uint32_t slot = 0;  // in which it may have the link for that exit
  // If a hook awaits a return: the stack pointer after that return, and the hook.
  Address hooked_return = 0;
  const Hook* return_hook = nullptr;
  // Asks the thread to stop at its next chance and see why (dispatcher.cpp).
  std::atomic<bool> attention = false;

  // The program's own values, while the engine runs.
  Registers regs{};
  std::uint64_t flags = 0;
  std::uint64_t fs_base = 0;
  std::uint64_t gs_base = 0;  // always: the real one is ours

  // The program's own values of registers that a probe uses briefly, or that a loop has borrowed.
  Registers spilled{};
  Registers borrowed_values{};

  // For value probes.
  std::uint64_t repeats_before = 0;
  std::uint64_t repeats_after = 0;
  alignas(64) std::array<std::uint8_t, 64> probe_scratch{};
  static constexpr std::size_t mask_slots = 32;
  std::array<std::uint64_t, mask_slots> saved_masks{};
  std::array<std::array<std::uint8_t, 256>, 4> ones{};  // [n][i]: the set bits in i's lowest 2^n

  // Where a signal stopped it in the code cache.
  const Site* stop_site = nullptr;
  Address stop_code = 0;

  // The system call that it is making for the program, if any.
  volatile Address system_call_at = 0;
  // Whether its counts are whole and it holds on to no translated code.
  std::atomic<bool> at_rest = true;
  std::atomic<bool> alive = false;  // cleared by the thread's last instructions
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::shared_ptr<Process> process;
  const SeccompFilter* seccomp_filter = nullptr;  // its own newest
  std::vector<std::string> exec_strings;          // what execve reads must outlive a vfork child
  std::vector<const char*> exec_pointers;

  // For clients (client.hpp): their own state, and a word that their translated code can reach.
  static constexpr std::size_t client_slots = 4;
  mutable std::array<void*, client_slots> client_states{};
  std::int64_t client_word = 0;
  Counter taken = 0;  // of the last link that the thread took in C++

  std::uint32_t number = 0;        // in the names of its files
  Address shadow_stack_limit = 0;  // mapped so far
  GrowingFile counters;
  TimeRecorder times;
  SignalState signals;
  VectorState vectors;

  [[nodiscard]] std::int64_t& counter(Counter offset) {
    return *pointer_to<std::int64_t>(word(this) + offset);
  }

  // Calls whose slots are not above the new one's can no longer return.
  void push_shadow_entry(Address slot, Context* caller, Counter call = 0) {
    while (shadow_top->slot <= slot) ++shadow_top;
    *--shadow_top = {slot, caller, call};
  }

  [[nodiscard]] bool is_at_hooked_return() const {
    return hooked_return != 0 && regs[rsp] == hooked_return;
  }

  void go(Move how, Address to) {
    move = how;
    target = to;
  }
};
static_assert(sizeof(Thread) <= Layout::counters_offset);

inline Thread& this_thread() {
  Thread* thread = nullptr;
  asm("mov %%gs:0, %0" : "=r"(thread));
  return *thread;
}

}  // namespace eaves::engine
