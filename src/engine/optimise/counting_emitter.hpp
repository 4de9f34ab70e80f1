// Emits the bodies of a plan's blocks with their counters and value probes, and the borrowing and
// returning of registers between them.
#pragma once

#include <optional>

#include "engine/cache/emitter.hpp"
#include "engine/optimise/plan.hpp"

namespace eaves::engine {

class CountingEmitter : public Emitter {
 public:
  using Emitter::Emitter;

  // Emits the block's instructions, up to the one that transfers control.
  void body(const Block& block, BlockId id);
  // Emits the code on an edge: its counter, if it has one, and the change from one set of borrowed
  // registers to another.
  void cross_edge(Address instruction, Counter counter, std::uint16_t from_set,
                  std::uint16_t to_set);

  [[nodiscard]] bool is_in_register(Counter counter, std::uint16_t in_set) const {
    return register_for(counter, in_set).has_value();
  }
  // Increments the counter without changing the flags, and overwrites `scratch`.
  void count_through(Register scratch, Counter counter);

 protected:
  // A branch that is taken when the fuel has run out, just before the step at a block's insertion
  // point.
  struct FuelTest {
    PatchSite branch;
    BlockId block;
  };
  std::vector<FuelTest> fuel_tests;

 private:
  [[nodiscard]] std::optional<Register> register_for(Counter counter, std::uint16_t in_set) const;
  void count(Address instruction, Counter counter);
  void count_at_insertion(const InsertionPoint& insertion, Counter counter);
  // If any probes go just before step `index`, emits them and that step, and returns true.
  bool copy_with_probes(const Block& block, BlockId id, std::size_t index, bool counts_block,
                        std::vector<Address>& measured_at);
  void copy_masked(const Step& step, const ValueProbeGroup& group, Address& measured_at);
  void add_tested_mask(const Block& block, const ValueProbeGroup& group);
  void add_popcount(const ValueProbeGroup& group);
  void measure(Address instruction, const ValueProbeGroup& group);
};

}  // namespace eaves::engine
