// Relates the iterations of a machine loop to those of its source.
//
// An unrolled or vectorised loop does several iterations of the source at a time. The copies of
// each store show how many, and which of them each copy belongs to: its phase. Any other
// instruction has the phase of the first store that it feeds. An unrolled outer loop has a copy of
// each inner loop for each phase.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "dependence/inductions.hpp"

namespace eaves::dependence {

class Unrolling {
 public:
  Unrolling(const ValueGraph& graph, const Inductions& inductions);

  // The source's iterations in one of the machine's.
  [[nodiscard]] std::int64_t factor() const { return factor_; }

  // The distance in the source's iterations, which is 0 for an edge within one.
  [[nodiscard]] std::int64_t distance_of(const MemoryEdge& edge) const;
  // The same for a value that `store` wrote, and that `consumer` takes from a register so many
  // iterations of the machine later.
  [[nodiscard]] std::int64_t distance_of(ValueId store, ValueId consumer, int iterations) const;

  // The first of the copies of an instruction, in the order of execution.
  [[nodiscard]] InstructionId first_copy_of(InstructionId id) const { return first_copies_[id]; }

 private:
  using Copies = std::vector<ValueId>;
  using Phase = std::optional<std::int64_t>;

  [[nodiscard]] const Instruction& instruction_of(ValueId id) const {
    return graph_.code.instructions[graph_[id].instruction];
  }
  [[nodiscard]] std::int64_t element_bytes_of(ValueId access) const;
  [[nodiscard]] bool has_lanes(ValueId access) const {
    return element_bytes_of(access) < graph_[access].effect->bytes;
  }
  [[nodiscard]] std::optional<std::int64_t> factor_of(const Copies& copies) const;
  void number_copies(Copies copies, Table<Phase, Value>& phases) const;
  void spread_phases();
  void number_inner_loops();
  [[nodiscard]] bool counts_in_steps_of(std::int64_t step) const;
  [[nodiscard]] Phase phase_of_inner(InstructionId id) const;
  [[nodiscard]] Phase phase_of_lane(ValueId store, std::int64_t offset) const;
  [[nodiscard]] std::optional<std::int64_t> distance_by_lanes(const MemoryEdge& edge, ValueId load,
                                                              ValueId store) const;
  [[nodiscard]] std::int64_t lanes_between(const MemoryEdge& edge, ValueId source,
                                           ValueId sink) const;
  [[nodiscard]] Phase phase_of_read(ValueId load, bool wants_last) const;

  const ValueGraph& graph_;
  const Inductions& inductions_;
  std::int64_t factor_ = 1;
  Table<Phase, Value> phases_;
  Table<Phase, Value> ranks_;  // the phases of loads, by their order among their own copies
  Table<InstructionId, Instruction> first_copies_;
  std::map<BlockId, std::int64_t> inner_phases_;  // by the headers of inner loops
};

}  // namespace eaves::dependence
