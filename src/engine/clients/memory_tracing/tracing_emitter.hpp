// Emits traced code: one basic block for one context, which writes its addresses to the thread's
// trace buffer.
//
// Every exit is a TracedEdge, which leads to the dispatcher until it is chained. A chained edge
// counts its link and keeps the thread's context up to date, so a thread can stop in traced code as
// it does in baseline code. A basic block that is a whole loop gets a second copy once its backward
// edge is chained, which keeps the cursor and the counters in registers.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "engine/cache/emitter.hpp"
#include "engine/clients/memory_tracing/traced_block.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

struct TracedCodeBlock {
  std::vector<TracedBlock> traced_blocks;
  std::map<Address, Counter> probe_values;  // by instruction
  Fragment fragment;
  // These are set if it branches back to its own start, and can keep registers borrowed meanwhile.
  std::optional<std::uint32_t> backward_edge;
  Address after_loop = 0;  // the code of its other edge
  Fragment loop_fragment;
  const std::uint8_t* code = nullptr;
  std::uint32_t revivals = 0;  // of its routine, when `code` was made
  bool has_value_probes = false;
  bool is_shared = false;  // it serves the contexts that have no translation, and is never chained
};

struct TracedEdge {
  PatchSite first;
  // The jump that leads to the stub now. Each chained target of an indirect edge adds another.
  PatchSite last;
  Address stub;
  bool is_indirect;
  bool is_shared;
  std::uint32_t targets = 0;  // how many are chained

  void unchain() {
    first.aim(stub);
    last = first;
    targets = 0;
  }
};
// Exit::FromClient holds an index into this.
using Edges = std::deque<TracedEdge>;

class TracingEmitter : public Emitter {
 public:
  static constexpr std::size_t most_unrolled_steps = 64;

  TracingEmitter(Engine& engine, TracedCodeBlock& basic_block, Fragment& fragment, Edges& edges);

  // Sets the basic block's code.
  void translate(const BasicBlock& basic_block, Steps steps);
  // Makes `edge` take `link` to this basic block, for as long as the trace buffer has room.
  void chain(TracedEdge& edge, const Link& link);
  // The same for the basic block's backward edge.
  void chain_loop(const Link& link, Steps steps);

 private:
  void traced_block(const TracedBlock& traced_block, Steps steps);
  void record_and_copy(const TracedBlock& traced_block, Steps steps);
  void borrow(const BorrowedSet& registers);
  void give_back(const BorrowedSet& registers);
  BorrowedSet registers_for_loop(const Link& link, Steps steps);
  PatchSite jump_if_full();
  void record(const Step& step);
  void load_address(const Step& step, const ZydisDecodedOperandMem& operand);
  Xbyak::Address next_word();

  void plain(const Step& step);
  void measure(const Step& step, const x86::ValueProbe& probe);
  void ending(const Step& step);
  void indirect(const Step& step, Site& site);
  void leave(const Step& step, Address target, PatchSite jump);
  void take(const TracedEdge& edge, const Link& link);

  Engine& engine_;
  TracedCodeBlock& basic_block_;
  Edges& edges_;
  // These registers are borrowed for the current traced block.
  Xbyak::Reg64 cursor_;
  Xbyak::Reg64 scratch_;
  std::map<Address, Register> probe_sums_;  // by instruction, in a loop
  Address recorded_bytes_ = 0;
};

}  // namespace eaves::engine
