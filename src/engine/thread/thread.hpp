// The engine's state for one of the program's threads. %gs points at it, and the thread's counters
// follow it in memory, so translated code reaches both without a register.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/branch_hints.hpp"
#include "engine/core/layout.hpp"
#include "engine/core/move.hpp"
#include "engine/core/registers.hpp"
#include "engine/record/event_log.hpp"
#include "engine/record/journal.hpp"
#include "engine/record/time_recorder.hpp"
#include "engine/thread/hook.hpp"
#include "engine/thread/limits.hpp"
#include "engine/thread/signal_state.hpp"
#include "engine/thread/vector_state.hpp"

namespace eaves::engine {

struct Context;
struct Engine;
struct SeccompFilter;
struct Site;

// An entry of a thread's shadow stack. The shadow stack is sparse: a call pushes an entry only if
// its return does not lead to the parent of the context that it entered.
struct ShadowEntry {
  Address slot;      // where the return address lies on the program's stack
  Context* context;  // the context to return to
  Counter call = 0;  // the counter of the call's link
  // The lower half of the address of the call's continuation (cache/unit.hpp), if it has one.
  std::uint32_t continuation = 0;
};

// The state of the threads that share signal actions and end together. A vfork child has its own.
struct Process {
  bool owns_journal = false;
  std::atomic<std::uint32_t> threads = 1;
  SignalActions actions{};
  Limits limits;
  std::atomic<const SeccompFilter*> seccomp_filter = nullptr;  // the newest that binds all threads
};

struct Thread {
  Thread* self = this;
  Engine* engine = nullptr;

  // Where the thread is, or is about to go. Optimised code does not keep these fields up to date.
  Context* context = nullptr;
  Address target = 0;
  const std::uint8_t* code = nullptr;  // the translation of `target`, at which the thread resumes
  Move move;
  // The newest entry. Older ones lie above it, up to a sentinel with the highest possible slot.
  ShadowEntry* shadow_top = nullptr;
  Context* hot = nullptr;  // a context that has just become worth optimising
  Address left_stack = 0;  // the stack pointer before a switch of coroutines
  std::uint32_t exit = 0;  // the index of the Exit by which the thread left the code cache
  std::uint32_t slot = 0;  // the slot of the context that may cache the link for that exit
  // Optimised code of cold contexts counts this down at each call and each turn of a loop. At zero
  // the thread's path is sampled (dispatch/cold_paths.hpp).
  std::uint64_t fuel = 1;
  // While a hook awaits a return, these hold the stack pointer after that return, and the hook. The
  // next two hold the same for another client's call, further out. See await_return().
  Address hooked_return = 0;
  const Hook* return_hook = nullptr;
  Address outer_return = 0;
  const Hook* outer_hook = nullptr;
  // Asks the thread to come to the dispatcher at its next chance, as for a signal or a halt.
  std::atomic<bool> attention = false;
  // Whether the direction flag or the alignment-check flag may be set. Translated code sets this
  // before any instruction that could set them, which spares the context switch a pushf.
  bool may_have_unusual_flags = false;
  std::uint32_t status_flags = 0;  // see Assembler::save_status_flags()

  // The program's registers, which the context switch saves here while the engine runs. The fast
  // path has neither `flags` nor the registers that a callee must preserve, except for rsp.
  Registers regs{};
  std::uint64_t flags = 0;
  std::uint64_t fs_base = 0;
  std::uint64_t gs_base = 0;  // always kept here, because the real %gs base points at this Thread

  // The program's values of registers that a probe has spilled, or that a loop has borrowed.
  Registers spilled{};
  Registers borrowed_values{};

  // Scratch space for value probes. The first two hold rcx before and after a `rep` instruction.
  std::uint64_t repeats_before = 0;
  std::uint64_t repeats_after = 0;
  alignas(64) std::array<std::uint8_t, 64> probe_scratch{};
  static constexpr std::size_t mask_slots = 32;
  std::array<std::uint64_t, mask_slots> saved_masks{};
  // ones[n][i] is the number of set bits among the lowest 2^n bits of i.
  std::array<std::array<std::uint8_t, 256>, 4> ones{};

  // Where in the code cache a signal stopped the thread.
  const Site* stop_site = nullptr;
  Address stop_code = 0;

  // The address of the program's syscall instruction that the thread is carrying out, if any.
  volatile Address system_call_at = 0;
  // Whether the thread is at a safe point: its counts are exact, and it uses no translated code.
  std::atomic<bool> at_safe_point = true;
  std::atomic<bool> alive = false;  // cleared by the thread's last instructions
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::shared_ptr<Process> process;
  const SeccompFilter* seccomp_filter = nullptr;  // the newest of this thread alone
  std::vector<std::string> exec_strings;  // execve's arguments, which must outlive a vfork child
  std::vector<const char*> exec_pointers;
  // The latest of those samples. Each has a hash for every beginning of its path.
  std::deque<std::vector<std::uint64_t>> path_samples;
  std::minstd_rand fuel_random;

  // For clients (client.hpp): their own state, and a word that their translated code can reach.
  static constexpr std::size_t client_slots = 8;
  mutable std::array<void*, client_slots> client_states{};
  std::int64_t client_word = 0;
  Counter taken = 0;  // the counter of the last link that the thread took in C++

  std::uint32_t number = 0;        // appears in the names of the thread's files
  Address shadow_stack_limit = 0;  // the lowest address of the shadow stack that is mapped
  GrowingFile counters;
  TimeRecorder times;
  EventLog events;
  // The thread works for a library alone. Its counts are not the program's, so no later thread may
  // continue them.
  bool is_helper = false;
  SignalState signals;
  VectorState vectors;

  [[nodiscard]] std::int64_t& counter(Counter offset) {
    return *pointer_to<std::int64_t>(word(this) + offset);
  }

  // First drops the entries whose slots are not above the new one, since those calls cannot return.
  void push_shadow_entry(Address slot, Context* caller, Counter call = 0) {
    while (shadow_top->slot <= slot) ++shadow_top;
    *--shadow_top = {slot, caller, call};
  }

  // Sets the innermost return that the hooks with this one's `leave` await, or with 0, none.
  void await_return(const Hook& hook, Address stack) {
    if (hooked_return != 0 && rarely(return_hook->leave != hook.leave)) {
      outer_return = hooked_return;
      outer_hook = return_hook;
    }
    hooked_return = stack;
    return_hook = &hook;
    if (usually(outer_return == 0) || (stack != 0 && stack <= outer_return)) return;
    std::swap(hooked_return, outer_return);
    std::swap(return_hook, outer_hook);
    // At an entry, a return that lies deeper than the new one has been jumped over.
    if (stack == regs[rsp] + sizeof(Address) && hooked_return < stack) end_awaited_return();
  }

  // The awaited return has come, and its hook awaits no other.
  void end_awaited_return() {
    hooked_return = std::exchange(outer_return, 0);
    return_hook = outer_hook;
  }

  [[nodiscard]] bool is_at_hooked_return() const {
    return regs[rsp] == hooked_return && hooked_return != 0;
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
