// An exit is a place where a thread leaves the code cache. Its code stores the exit's index in the
// Thread and jumps to the context switch (stubs.hpp), and its `reason` tells the dispatcher what
// to do.
#pragma once

#include <cstdint>
#include <variant>

#include "engine/core/move.hpp"
#include "engine/core/patch_site.hpp"
#include "engine/record/journal.hpp"

namespace eaves::engine {

struct Context;
struct Fragment;
struct Link;

struct Exit {
  // A jump, call or return that a link will count.
  struct ByLink {
    std::uint32_t link_slot = 0;  // the slot of the context that caches the link, if any
    // The link's counter, if optimised code has incremented it and then could not take the link.
    Counter counted_early = 0;
    Counter arc = 0;  // the counter of this way out of optimised code, which that has left as it is
    const Link* hooked = nullptr;  // the link, if it enters or leaves a hooked function
  };
  // A jump, call or return out of a client's own translation. The client interprets `index`.
  struct FromClient {
    std::uint32_t index;
  };

  // A conditional branch of baseline code that has not been laid out. The flags say where it goes.
  struct Branch {
    Condition condition;
    BranchPatchSite site;
    std::uint32_t fall_through_exit = 0;  // once it is laid out; the taken edge has the next exit
  };
  // An edge of baseline code that has not been counted, since it is not connected yet or the
  // context lacks the page of its counter.
  struct Edge {
    bool may_be_implied;             // its instruction cannot leave the routine
    std::uint32_t counter_slot = 0;  // 0 if it needs no counter
    Address jump_end = 0;  // of the jump that leads to the stub; 0 if control falls into the edge
    Address stub = 0;
    const std::uint8_t* target_code = nullptr;  // once it is connected
  };
  // A backward edge of baseline code that has been counted, and is taken often.
  struct WarmLoop {
    const std::uint8_t* target_code = nullptr;
  };
  // The context lacks the page for the counter of a value probe.
  struct MissingPage {
    std::uint32_t counter_slot;
    const std::uint8_t* retry;
  };
  // A basic block with a FLOP was about to run in a context that awaits its first (tree/cold.hpp).
  struct FirstFlop {
    const std::uint8_t* retry;
  };
  // Optimised code of a cold context stops, because the next block has a FLOP or the thread's fuel
  // has run out.
  struct Checkpoint {
    Fragment* fragment;
    std::uint32_t node;
    bool has_flop;
  };
  struct StaleCode {};  // the basic block that was about to run has been rewritten

  // These follow the instruction that they are named after.
  struct SystemCall {};
  struct Cpuid {};
  struct Mark {};
  struct StackSwitch {};
  struct WatchedFlop {};

  struct Stop {};  // the thread's attention is wanted; no translated code has this exit

  static constexpr Address in_thread = ~Address{0};  // as a target: it is in Thread::target

  Move move;
  Address target = in_thread;
  Context* context = nullptr;  // of optimised code
  std::variant<ByLink, FromClient, Branch, Edge, WarmLoop, MissingPage, FirstFlop, Checkpoint,
               StaleCode, SystemCall, Cpuid, Mark, StackSwitch, WatchedFlop, Stop>
      reason = ByLink{0, 0, 0, nullptr};

  // Null if the exit has another reason.
  template <typename Reason>
  [[nodiscard]] Reason* as() {
    return std::get_if<Reason>(&reason);
  }
  template <typename Reason>
  [[nodiscard]] const Reason* as() const {
    return std::get_if<Reason>(&reason);
  }
};

}  // namespace eaves::engine
