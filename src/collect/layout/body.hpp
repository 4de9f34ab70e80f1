// A Body is the executed code of one routine and its cold parts. It is decoded and laid out once,
// so that each context only has to multiply its block counts by the blocks' costs.
//
// Its slots form a small tree of the functions, inlined functions and loops in it, and every
// instruction lies in exactly one slot. A context attaches that tree beneath its caller's node.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "collect/catalog.hpp"
#include "collect/layout/coverage.hpp"
#include "collect/layout/work_table.hpp"
#include "x86/instruction.hpp"

namespace eaves::collect {

struct Slot {
  Id<Slot> parent;  // has a lower id
  profile::Node::Kind kind = profile::Node::Kind::called;
  // This is what the binary says until the slot is first attached, and then the function of its
  // node. The two differ for an OpenMP body.
  profile::FunctionId function;
  Site site;  // of the call, or of the loop

  // Only a loop has these.
  Address header = 0;
  Id<Slot> outer_loop;
  std::uint32_t depth = 0;
  profile::LoopId loop;  // once the slot has been attached
};
using SlotId = Id<Slot>;

// The root slot: the caller's node. PLT stubs that are routines of their own lie here.
inline constexpr SlotId caller_slot{0};

// The part of a routine that one symbol covers. Only code without unwind entries has several.
struct Owner {
  profile::FunctionId function;  // none for PLT stubs
  Address entry = 0;
  bool is_compiled = false;
  SlotId slot;
};
using OwnerId = Id<Owner>;

// An instruction.
struct Step {
  Address address;
  Address target;  // of a direct jump or branch; otherwise 0
  const Work* work;
  std::uint32_t code;  // offset of its bytes in Body::code
  std::uint8_t length;
  x86::Flow flow;
  std::uint8_t stub_instructions;  // as in capture::BasicBlock
  OwnerId owner;
  SlotId slot;
  Site site;

  [[nodiscard]] Address end() const { return address + length; }
};
using StepId = Id<Step>;

// What one execution of a block adds to one slot, probe values aside.
struct Cost {
  SlotId slot;
  std::uint32_t instructions = 0;
  std::uint32_t bytes_read = 0;
  std::uint32_t bytes_written = 0;
  PlainMix<std::uint32_t> plain;
  std::uint32_t first_mix = 0;  // of the other classes, in Body::mixes
  std::uint32_t end_mix = 0;
};

// A basic block.
struct Block {
  StepId first;
  StepId last;
  Address end = 0;
  Id<Block> next;      // the one that starts at `end`
  Id<Block> previous;  // the one that falls through or returns to this
  OwnerId owner;
  SlotId loop;  // the innermost
  bool is_header = false;
  bool is_entry = false;     // of its owner, and a jump here is a tail call
  bool is_detached = false;  // no path leads here from where the routine was called
  std::uint32_t first_cost = 0;
  std::uint32_t end_cost = 0;
};
using BlockId = Id<Block>;

struct Body {
  // Each kind of frame in selection.hpp counts in a copy of its own. Most runs need only the first.
  enum class Copy : std::uint8_t { kept, outside, paused };
  static constexpr std::size_t copies = 3;

  Copy copy = Copy::kept;
  profile::ModuleId module;
  profile::FunctionId interpreter;  // the row that stands for its functions and lines, if any
  profile::FunctionId function;     // at its entry; none for PLT stubs
  binary::Piece piece = binary::Piece::whole;

  std::vector<std::uint8_t> code;
  Table<Step> steps;             // by address
  Table<Block> blocks;           // by address
  Table<Address, Block> starts;  // apart from the blocks, for a quick search
  Table<Owner> owners;
  Table<Slot> slots;
  std::vector<Cost> costs;
  std::vector<profile::Mix> mixes;

  // Sums over all contexts and threads.
  Table<std::int64_t, Block> executions;
  struct Exits {
    std::int64_t to_next = 0;
    std::int64_t to_target = 0;  // of the block's direct jump or branch
  };
  Table<Exits, Block> exits;
  std::map<std::pair<BlockId, BlockId>, std::int64_t> indirect_edges;
  std::unordered_map<StepId, std::int64_t> probe_values;
  struct Time {
    std::int64_t cpu_ns = 0;
    ProbeTime probes;
  };
  std::unordered_map<StepId, Time> times;

  // The reference stays valid.
  std::int64_t& edge_count(BlockId from, BlockId to) {
    if (blocks[from].next == to) return exits[from].to_next;
    if (steps[blocks[from].last].target == starts[to]) return exits[from].to_target;
    return indirect_edges[{from, to}];
  }

  // Each gives none where no executed code is.
  [[nodiscard]] StepId step_holding(Address address) const;
  [[nodiscard]] BlockId block_holding(Address address) const;
  [[nodiscard]] BlockId block_at(Address start) const;

  [[nodiscard]] std::span<const std::uint8_t> bytes_of(const Step& step) const {
    return std::span(code).subspan(step.code, step.length);
  }
  [[nodiscard]] std::span<const Step> steps_of(const Block& block) const {
    return {&steps[block.first], &steps[block.last] + 1};
  }

  // clang gives no line to an instruction that it has merged or moved. Its neighbours then tell,
  // and best the next, which is likely to use what it loads.
  [[nodiscard]] Site site_near(const Step& step) const;

  // Whether control that passes from one block to the other makes a tail call.
  [[nodiscard]] bool is_tail_call(const Block& from, const Block& to) const {
    return from.owner != to.owner || (to.is_entry && steps[from.last].flow == x86::Flow::jump);
  }
};

}  // namespace eaves::collect
