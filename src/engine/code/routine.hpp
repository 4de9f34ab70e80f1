// The code that the program has reached so far: routines, which are the engine's idea of functions,
// and their basic blocks (capture/capture.hpp defines both). When the program's code changes, its
// routine is not updated. It is retired, and a new routine takes its place, unless one that was
// retired earlier fits the new code (translate/invalidation.hpp).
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
  Address last = 0;                    // the address of its last instruction
  const std::uint8_t* code = nullptr;  // its baseline translation, if it has one now
  std::uint64_t fingerprint = 0;       // see fingerprint_of()
  std::vector<std::uint8_t> snapshot;  // its bytes, if they are in writable or shared memory

  // Whether the program has rewritten the block since the snapshot was taken.
  [[nodiscard]] bool is_stale() const;
};

struct Routine {
  // An edge leads from the instruction at `from` to the address `to`.
  struct Edge {
    Address from;
    Address to;

    bool operator==(const Edge&) const = default;
  };
  // A slot is a word that each context of the routine has in each thread. Baseline code counts an
  // edge in it or, if `to` is 0, adds up a probe value. If `from` is 0, the slot caches a link of
  // the instruction that holds the address `to`: its last byte for falling through, and else its
  // first.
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
  std::vector<Address> pages;  // the pages of those blocks and of the PLT stubs that they include
  bool changeable = false;     // whether any basic block has a snapshot
  bool has_return = false;     // whether any basic block ends in a return
  bool has_callees = false;
  bool is_ordinary = false;       // known to have bounds, and to be of no interest to any client
  bool continues_caller = false;  // see Module::continues_caller()
  std::atomic<bool> retired = false;
  bool is_translated_again = false;  // after a revival, or after the cache was emptied
  std::uint32_t revivals = 0;        // how often it has come out of retirement
  Fragment* baseline = nullptr;      // once it has baseline code

  std::vector<Slot> slots;           // those after the fixed slots (capture/format.hpp)
  std::vector<Edge> implied;         // the edges that need no counter, sorted by `from`
  std::uint32_t page_capacity = 2;   // the length of Context::pages in each of its contexts
  Context* contexts = nullptr;       // linked by Context::next_of_routine
  Context* cold_contexts = nullptr;  // those of Origin::cold, linked by Context::next_cold
  std::array<Context*, 5> roots{};   // one for each origin that Contexts::root() takes
  std::vector<Address> own_calls;    // the first few sites at which it has called itself
  // The return addresses of the routine's direct calls of itself.
  std::vector<Address> own_returns;
  // The sorted ranges in which calls can share contexts (tree/sharing.hpp). They start as the whole
  // routine, and are computed exactly when two calls could first share a context.
  std::vector<Range> loopless;
  bool is_loopless_exact = false;

  // Returns null if no basic block of the routine starts at `address`.
  [[nodiscard]] BasicBlock* basic_block_at(Address address) const;
  // A routine without bounds holds its basic blocks so far, and the address just after each.
  [[nodiscard]] bool holds(Address address) const;
};

}  // namespace eaves::engine
