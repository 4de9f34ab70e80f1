// Maps translated code back to the program. For any address in the code cache, the signal handler
// can find which instruction it stands for, and how to recover the program's own state.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/thread/thread.hpp"
#include "x86/value_probe.hpp"

namespace eaves::engine {

struct Routine;

// A register that a loop does not use, and in which optimised code keeps a counter. The program's
// value is in Thread::borrowed_values meanwhile.
struct BorrowedRegister {
  Register reg;
  Counter counter;  // 0 for a register that value probes use as scratch
  // If the loop has an induction register, no instruction increments `reg`. The counter's value is
  // then the sum of the two registers.
  std::optional<Register> induction;
};
using BorrowedSet = std::vector<BorrowedRegister>;

// The baseline code of one routine, or one optimised translation of it.
struct Fragment {
  // While a thread is in `code`, the probe value has been added but the instruction has not
  // finished. If the thread stops there, the part that has not run is subtracted again.
  struct EarlyProbe {
    Range code;
    Address instruction;
    x86::ValueProbe probe;
  };

  // While a thread is in `code`, the instruction's mask has yet to be counted. If the thread stops
  // there, the mask is added, and the instruction's EarlyProbe subtracts the part that has not run.
  struct Deferred {
    Range code;
    Address instruction;
    x86::ValueProbe probe;
    std::optional<std::uint8_t> slot;  // the index in Thread::saved_masks, if the mask is there
  };

  Routine* routine = nullptr;
  std::vector<EarlyProbe> early_probes;

  // Only optimised code has the remaining fields.
  std::vector<Deferred> deferred;
  Context* context = nullptr;
  std::uint32_t network = 0;
  std::vector<BorrowedSet> borrowed;       // indexed by Site::borrowed; the first is empty
  std::map<std::uint32_t, Counter> leaks;  // how often threads were stopped at each node
};

// A site describes the code from its `offset` up to the next site.
struct Site {
  enum class Kind : std::uint8_t {
    copy,       // the program's instructions, byte for byte; a thread can stop at each
    rewritten,  // stands for one instruction; a thread can stop at its start, or by a fault
    probe,      // the engine's instrumentation; a thread must be single-stepped out of it
  };

  std::uint32_t offset;  // from the start of the code cache
  std::uint32_t node;    // the node of the flow network, in optimised code
  Fragment* fragment;
  Address instruction;  // the first of the program's instructions that the site stands for
  Kind kind;
  bool overhead;        // whether time spent here is the engine's, not the program's
  bool follows_jump;    // whether control can come from elsewhere than the site before
  bool looks_up;        // whether the code looks its target up in a table
  RegisterSet spilled;  // the registers to restore if a rewritten instruction faults
  std::uint16_t borrowed;
};

}  // namespace eaves::engine
