// The plan of an optimised translation: the blocks that a context has run, the ways between them
// and out of them, and how each is to be counted.
//
// The blocks form a flow network with node 0 for all other code. Each block is an arc too, from its
// `in` node to its `out` node, because a counter is cheapest somewhere inside a block.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/cache/code_cache.hpp"
#include "engine/cache/unit.hpp"
#include "engine/code/step.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

struct Block;
using BlockId = Id<Block>;

// Leads to `block`, or else along `link`, or else to the gate, which then does the counting.
struct Edge {
  Address target = Exit::in_thread;
  std::int64_t weight = 0;
  BlockId block;
  Link* link = nullptr;
  Counter counter = 0;
  Counter shadow_call = 0;  // of a return that does: ShadowEntry::call
};

// A place in a block where a counter can be raised without saving anything.
struct Opening {
  enum class Kind : std::uint8_t {
    none,
    dead_flags,     // the step overwrites them
    dead_register,  // the step overwrites `reg`
  };
  Kind kind = Kind::none;
  Register reg = rax;
  std::size_t step = 0;
};

// A step that adds a constant to a whole register, which no other step of its block changes.
struct Induction {
  Register reg;
  std::int32_t addend;
  std::size_t step;
};

// Steps whose probe values are equal, because they share a mask. The mask is measured by `popcnt`
// where the flags are dead, if there is such a place, and otherwise by a table before the first
// step.
struct ValueProbeGroup {
  struct Popcount {
    std::size_t step;  // it goes just before this one, which overwrites the flags
    // If the mask is gone by then: the element of Thread::saved_masks that keeps a copy.
    std::optional<std::uint8_t> slot;
  };

  x86::ValueProbe probe;
  std::vector<std::size_t> steps;
  std::optional<Popcount> popcount;
  bool is_counted_by_test = false;  // of the block before, which leaves the count in the scratch
  Counter counter = 0;
};

struct Block {
  std::vector<Step> steps;
  bool ends_basic_block = true;  // and is not just cut off by the start of another block
  // For a branch: taken, then not taken. For an indirect step: the known targets, likeliest first,
  // then the way for all others. Otherwise there is one.
  std::vector<Edge> edges;
  std::optional<Edge> entry;  // if other code can come in here
  std::int64_t weight = 0;
  Counter counter = 0;

  RegisterSet used = 0;
  RegisterSet changed = 0;
  std::vector<Induction> inductions;
  std::optional<Induction> counted_by;  // then its counter is in units of the addend
  Opening opening;
  std::vector<ValueProbeGroup> value_probes;
  x86::ValueProbe counted_mask;  // if its test of that mask is replaced by a count (mask_tests.cpp)
  std::uint16_t borrowed = 0;    // in Plan::borrowed registers
  // If it is the top of a small loop that is worth aligning: about how long that is.
  std::uint32_t loop_bytes = 0;

  [[nodiscard]] Address address() const { return steps.front().address(); }
  [[nodiscard]] bool is_indirect() const { return steps.back().is_indirect(); }
};

constexpr std::uint32_t in_node(BlockId block) { return 2 * block.index + 1; }
constexpr std::uint32_t out_node(BlockId block) { return 2 * block.index + 2; }

struct Plan {
  Table<Block> blocks;  // by address
  std::vector<BorrowedSet> borrowed{BorrowedSet{}};
  EdgeCounts earlier;
  Arrivals baseline_arrivals;
};

inline std::uint32_t node_count(const Plan& plan) {
  return in_node({static_cast<std::uint32_t>(plan.blocks.size())});
}

// The blocks and ways, weighted by what `thread` has counted.
std::optional<Plan> make_plan(Engine& engine, Thread& thread, Context& context);

// Finds each block's registers, opening, inductions and value probe groups.
void study_blocks(Plan& plan);

// Gives counters to the cheapest arcs that determine all others, and to the value probes.
void place_counters(Engine& engine, const Context& context, Plan& plan);

// Borrows registers for the counters of loops, lets induction variables count where they can, and
// picks the loops to align.
void tune_loops(Plan& plan);

// Needs the loops to be tuned.
void replace_mask_tests(Plan& plan);

// Says in the journal what the counters of the arcs mean, and returns those arcs.
std::vector<format::Arc> record_network(Engine& engine, const Context& context, const Plan& plan);

// An upper bound on the size of the code.
Address most_bytes_for(const Plan& plan);

}  // namespace eaves::engine
