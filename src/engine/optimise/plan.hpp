// The plan of an optimised translation: the blocks that a context has run, the edges between them
// and out of them, and how each is to be counted.
//
// The blocks form a flow network with node 0 for all other code. Each block is an arc too, from its
// `in` node to its `out` node, because a counter is cheapest somewhere inside a block.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/cache/exit.hpp"
#include "engine/cache/unit.hpp"
#include "engine/code/step.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

struct Block;
using BlockId = Id<Block>;

// An edge leads to `block`, or else along `link`, or else to the context switch, and is then
// counted in C++.
struct Edge {
  Address target = Exit::in_thread;
  std::int64_t weight = 0;
  BlockId block;
  Link* link = nullptr;
  Counter counter = 0;
  bool is_shadow_return = false;  // it stands for all returns that match a shadow-stack entry
  const Link* hooked = nullptr;   // the link that the context switch will take, if it is known
};

// A place in a block where a counter can be incremented without saving a register or the flags.
struct InsertionPoint {
  enum class Kind : std::uint8_t {
    none,
    dead_flags,     // the step overwrites the flags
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
    std::size_t step;  // the `popcnt` goes just before this step, which overwrites the flags
    // If the mask is overwritten by then, this element of Thread::saved_masks keeps a copy.
    std::optional<std::uint8_t> slot;
  };

  x86::ValueProbe probe;
  std::vector<std::size_t> steps;
  std::optional<Popcount> popcount;
  bool is_counted_by_test = false;  // the previous block leaves the count in the scratch register
  Counter counter = 0;
};

struct Block {
  std::vector<Step> steps;
  bool ends_basic_block = true;  // false if the start of another block cuts this one short
  // A branch has its taken edge and then its fall-through. An indirect step has its known targets,
  // likeliest first, and then one edge for all others. Any other block has one edge.
  std::vector<Edge> edges;
  std::optional<Edge> entry;  // if other code can come in here
  // If the block follows a call that pushes a shadow-stack entry (cache/unit.hpp). The weight of
  // `entry` includes that of this edge.
  std::optional<Edge> continuation;
  std::int64_t weight = 0;
  Counter counter = 0;

  RegisterSet used = 0;
  RegisterSet changed = 0;
  std::vector<Induction> inductions;
  std::optional<Induction> counted_by;  // if set, the counter is in units of the addend
  InsertionPoint insertion;
  std::vector<ValueProbeGroup> value_probes;
  x86::ValueProbe counted_mask;  // the mask whose test is replaced by a count (mask_tests.cpp)
  std::uint16_t borrowed = 0;    // an index into Plan::borrowed
  bool uses_fuel = false;        // see Thread::fuel
  // The approximate size of the small loop that starts here, if that is worth aligning.
  std::uint32_t loop_bytes = 0;

  [[nodiscard]] Address address() const { return steps.front().address(); }
  [[nodiscard]] bool is_indirect() const { return steps.back().is_indirect(); }
  // Whether the fuel can be counted down where the flags are dead.
  [[nodiscard]] bool uses_fuel_at_insertion() const {
    return uses_fuel && insertion.kind == InsertionPoint::Kind::dead_flags &&
           insertion.step + 1 < steps.size() && value_probes.empty();
  }
  // Whether the steps from `begin` to just before `end` leave the probe's mask unchanged.
  [[nodiscard]] bool keeps_mask(const x86::ValueProbe& probe, std::size_t begin,
                                std::size_t end) const {
    return std::none_of(&steps[begin], &steps[end],
                        [&](const Step& step) { return x86::may_change(step.instruction, probe); });
  }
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

// Finds the blocks and edges, and weighs them by what `thread` has counted.
std::optional<Plan> make_plan(Engine& engine, Thread& thread, Context& context);

// Finds each block's registers, insertion point, inductions and value probe groups.
void analyse_blocks(Plan& plan);

// Gives counters to the cheapest arcs that determine all others, and to the value probes.
void place_counters(Engine& engine, const Context& context, Plan& plan);

// Borrows registers for the counters of loops, lets induction variables count where they can, and
// picks the loops to align.
void tune_loops(Plan& plan);

// Call this after tune_loops().
void replace_mask_tests(Plan& plan);

// Records in the journal what the counters of the arcs mean, and returns those arcs.
std::vector<format::Arc> record_network(Engine& engine, const Context& context, const Plan& plan);

// An upper bound on the size of the code.
Address most_bytes_for(const Plan& plan);

}  // namespace eaves::engine
