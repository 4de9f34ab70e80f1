// What the dependence analysis needs to know of a Body beyond its loops: the effects of its steps,
// the edges that ran, and the code before a loop and beside it.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "collect/layout/body.hpp"
#include "dependence/loop_code.hpp"
#include "x86/semantics/effects.hpp"

namespace eaves::collect {

struct RegisterEntry : dependence::Entry {
  StepId step;          // that the value comes from
  Address address = 0;  // in the file, if that step loads from a fixed one
};

class BodyFacts {
 public:
  BodyFacts(const Body& body, Catalog& catalog);

  // The reference stays valid.
  const x86::Effects& effects_of(StepId id);
  [[nodiscard]] const std::vector<BlockId>& successors_of(BlockId block) const {
    return successors_[block];
  }
  [[nodiscard]] const std::vector<BlockId>& predecessors_of(BlockId block) const {
    return predecessors_[block];
  }

  // Searches back from a loop for the instruction that gives a register its first value.
  RegisterEntry entry_of(SlotId loop, isa::Place place);
  // Whether a loop that never ran works on vectors for one of the lines of this one.
  bool has_unused_vector_version(SlotId loop);

 private:
  void find_unused_vector_lines();

  const Body& body_;
  Catalog& catalog_;
  Table<std::vector<BlockId>, Block> successors_;
  Table<std::vector<BlockId>, Block> predecessors_;
  std::unordered_map<StepId, x86::Effects> effects_;
  bool has_sought_vectors_ = false;
  std::set<profile::Location> unused_vector_lines_;
};

}  // namespace eaves::collect
