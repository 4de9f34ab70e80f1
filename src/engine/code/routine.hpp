// The program's code as the engine has met it: routines, and their basic blocks
// (capture/capture.hpp). Neither ever changes. When the code does, its routine is retired and
// another takes its place.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "capture/capture.hpp"
#include "engine/core/kernel.hpp"

namespace eaves::engine {

class Module;
struct Context;
struct Fragment;
struct Hook;

struct Routine;

struct BasicBlock {
  Routine* routine = nullptr;
  Range range;
  Address last = 0;                    // instruction
  const std::uint8_t* code = nullptr;  // its baseline translation, if it has one now
  std::vector<std::uint8_t> snapshot;  // only of code that can change under our feet

  // Whether the program has rewritten it since the snapshot.
  [[nodiscard]] bool is_stale() const;
};

struct Routine {
  // From an instruction to an address.
  struct Edge {
    Address from;
    Address to;
  };
  // What one of its counters in baseline code counts: an edge, or without `to`, a probe value.
  // Without either, threads keep a link there.
  using Slot = Edge;
  struct Start {
    Address address;
    BasicBlock* basic_block;
  };

  capture::RoutineId id;
  Module* module;
  Address entry;
  std::optional<Range> bounds;
  const Hook* hook;

  std::vector<Start> basic_blocks;  // by address
  std::vector<Address> pages;       // on which those lie, and the stubs that they take in
  bool changeable = false;          // whether any basic block has a snapshot
  bool has_return = false;          // among its basic blocks
  bool has_callees = false;
  bool is_ordinary = false;  // known to be a function whose calls mean nothing to the engine
  std::atomic<bool> retired = false;
  Fragment* baseline = nullptr;  // once it has baseline code

  std::vector<Slot> slots;          // after the fixed ones (capture/format.hpp)
  std::vector<Edge> implied;        // that baseline code does not count; by `from`
  std::uint32_t page_capacity = 2;  // of the page table of each of its contexts
  Context* contexts = nullptr;      // a list
  std::array<Context*, 4> roots{};  // for threads, signals, overflow and our own calls
  std::vector<Address> own_calls;   // the first few by which it has called itself
  // Where its direct calls of itself return to.
  std::vector<Address> own_returns;
  // Where its calls can share contexts (tree/sharing.hpp), in order. Until two calls would, it is
  // not studied, and this is all that might.
  std::vector<Range> loopless;
  bool is_studied = false;

  // Null if it has no basic block that starts there.
  [[nodiscard]] BasicBlock* basic_block_at(Address address) const;
  // Without bounds, this goes by the basic blocks met so far, and takes in the address after each.
  [[nodiscard]] bool holds(Address address) const;
};

}  // namespace eaves::engine
