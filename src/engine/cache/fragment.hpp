// What the signal handler needs to know about translated code: for any address in the code cache,
// which of the program's instructions it stands for, and how to get the program's own state back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/thread/thread.hpp"
#include "x86/value_probe.hpp"

namespace eaves::engine {

struct Routine;

// A register that a loop does not use, and in which it keeps a counter. The program's value is in
// Thread::borrowed.
struct BorrowedRegister {
  Register reg;
  Counter counter;  // none for a register that value probes use as scratch
  // If there is one, nothing counts: the counter's value is the sum of the two registers.
  std::optional<Register> induction;
};
using BorrowedSet = std::vector<BorrowedRegister>;

// The baseline code of one routine, or one optimised translation of it.
struct Fragment {
  // A value probe that has been read, at any address in `code`, for an instruction that is yet to
  // finish.
  struct Prepaid {
    Range code;
    Address instruction;
    x86::ValueProbe probe;
  };

  // A mask that is yet to be counted, at any address in `code`. Together with the instruction's
  // Prepaid, it stands for as much as the instruction has done.
  struct Deferred {
    Range code;
    Address instruction;
    x86::ValueProbe probe;
    std::optional<std::uint8_t> slot;  // of Thread::saved_masks, if the mask is there
  };

  Routine* routine = nullptr;
  std::vector<Prepaid> prepaid;

  // Of optimised code.
  std::vector<Deferred> deferred;
  Context* context = nullptr;
  std::uint32_t network = 0;
  std::vector<BorrowedSet> borrowed;       // the first is empty
  std::map<std::uint32_t, Counter> leaks;  // by node
};

// A stretch of the code cache, up to the next site.
struct Site {
  enum class Kind : std::uint8_t {
    copy,       // the program's instructions, byte for byte. A thread can be stopped at each
    rewritten,  // stands for one instruction. A thread can be stopped at its start, or by a fault
    probe,      // ours. A thread must be stepped out of it
  };

  std::uint32_t offset;  // in the cache
  std::uint32_t node;    // of the flow network, in optimised code
  Fragment* fragment;
  Address instruction;  // the first
  Kind kind;
  bool overhead;        // whether time spent here is ours, not the program's
  bool follows_jump;    // whether control can come from elsewhere than the site before
  bool looks_up;        // its target in a table
  RegisterSet spilled;  // when a rewritten instruction faults
  std::uint16_t borrowed;
};

}  // namespace eaves::engine
