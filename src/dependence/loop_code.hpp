// The input of the dependence analysis: the executed code of one loop in one calling context, with
// the functions that it calls, and the pairs of its accesses that were seen to meet in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/id.hpp"
#include "dependence/terms.hpp"
#include "isa/effect.hpp"

namespace eaves::dependence {

// The first block is the loop's header. Each comes after its predecessors, back edges aside.
struct Block {
  std::vector<Id<Block>> predecessors;
  Id<Block> taken;  // where its branch leads, if that is in the loop
  Id<Block> call;   // for the block that a call returns to: the block with that call
  // The header of the innermost loop around it. That is the first block outside all inner loops.
  Id<Block> loop;
  std::uint32_t frame = 0;   // 0 in the loop's own function
  bool leaves_loop = false;  // its branch can leave that innermost loop
  bool forks = false;        // control has gone from it to several blocks of that loop
  bool calls = false;
  std::int64_t executions = 0;

  [[nodiscard]] bool is_direct() const { return frame == 0 && loop.index == 0; }
};
using BlockId = Id<Block>;

// The regular steps of an instruction's address from one iteration of its innermost loop to the
// next.
struct Stride {
  std::int64_t step_bytes = 0;
  Address anchor = 0;  // the address in one iteration, which is the same for all instructions
  Address object = 0;  // the start of the variable that it lies in, or 0
  std::int64_t object_bytes = 0;
};

// Instructions are in the order of their blocks.
struct Instruction {
  BlockId block;
  std::span<const isa::Effect> effects;
  // The copies that unrolling makes of an instruction have the same number here.
  std::uint32_t family = 0;
  std::uint32_t statement = 0;  // likewise, also where they lie in copies of an inner loop
  std::uint32_t line = 0;       // in the file of the loop, or 0
  std::optional<Stride> stride;
  Address last_address = 0;  // that it was seen to access
  double active_lanes = 1;   // the share of its lanes that its mask left on
  bool is_watched = false;   // it stores, and was seen to
  bool is_blind = false;     // it has stored to a place that the same iteration had not read
};
using InstructionId = Id<Instruction>;

// Two instructions accessed the same bytes, and no write came between them.
struct MemoryEdge {
  Type type;
  InstructionId source;  // either end is none if it lies in code that was not followed
  InstructionId sink;
  std::int64_t distance = 0;       // the least, in iterations of the machine's loop
  std::int32_t shift_bytes = 0;    // the source's address less the sink's
  std::uint64_t read_offsets = 0;  // a bit for each place within the read at which they met
  bool is_inner = false;           // an inner loop carries it
  bool skips = false;  // it has spanned more than one iteration of the loop that carries it

  // The remaining fields are set only if the distance is not 0.
  std::uint32_t variable = 0;  // equal for edges through one variable
  bool is_on_stack = false;
  bool is_named = false;
};
using EdgeId = Id<MemoryEdge>;

// What a register holds as the loop is entered.
struct Entry {
  enum class Origin : std::uint8_t { unknown, constant, address, load };

  Origin origin = Origin::unknown;
  std::int64_t constant = 0;
  bool precedes_loop = true;  // no line of the loop itself gave it that value
};

struct LoopCode {
  Table<Block> blocks;
  Table<Instruction> instructions;
  Table<MemoryEdge> edges;

  std::uint64_t callee_saved = 0;  // a bit for each isa::Place
  std::uint64_t named = 0;       // likewise: it holds a variable that is declared outside the loop
  bool has_names = false;        // the debug information describes variables
  bool is_well_watched = false;  // whole iterations were, so that all spills have their edges
  std::function<Entry(isa::Place)> entry_of;
};

}  // namespace eaves::dependence
