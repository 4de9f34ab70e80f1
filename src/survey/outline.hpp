// The static control flow of one routine (flow/sweep.hpp) in the form of a capture. A survey does
// not see which way branches go, so this stands in for the blocks and edges that the engine
// records.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "capture/capture.hpp"
#include "flow/sweep.hpp"
#include "survey/code_file.hpp"
#include "x86/skimmer.hpp"

namespace eaves::survey {

struct Outline {
  flow::Sweep sweep;
  std::vector<capture::BasicBlock> basic_blocks;  // by address, and disjoint
  std::vector<capture::Edge> edges;  // at least one to each basic block; without their routine
  std::map<Address, Address> calls;  // by their last byte: the target, or 0 if indirect
  std::vector<flow::Jump> exits;     // the jumps that may leave the routine

  // The constants in its code that could be addresses.
  [[nodiscard]] const std::set<Address>& constants() const;

 private:
  mutable std::optional<std::set<Address>> constants_;  // few routines are asked for them
};

class Outliner {
 public:
  // `file` has to outlive the outlines.
  Outliner(CodeFile& file, x86::Skimmer& skimmer) : file_(file), skimmer_(skimmer) {}

  Outline outline(const CodeFile::Extent& extent);

  // Whether a call of `function` can come back.
  bool returns(Address function);

 private:
  CodeFile& file_;
  x86::Skimmer& skimmer_;
  std::map<Address, bool> returns_;
};

}  // namespace eaves::survey
