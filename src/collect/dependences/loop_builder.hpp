// Puts together the input of the dependence analysis for one loop in one calling context.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/access/access_variables.hpp"
#include "collect/dependences/body_facts.hpp"
#include "collect/dependences/watched_image.hpp"
#include "dependence/loop_code.hpp"

namespace eaves::collect {

// A LoopCode, and what its ids stand for.
struct BuiltLoop {
  dependence::LoopCode code;
  Table<FrameStep, dependence::Instruction> steps;
  Table<const WatchedConflict*, dependence::MemoryEdge> conflicts;
  std::vector<profile::Variable> variables;  // by MemoryEdge::variable
  std::map<isa::Place, std::string> names;   // of the registers
  bool has_unknown_registers = false;
  bool ends_on_swap = false;  // a block that can leave it has a compare-and-swap
  bool makes_system_calls = false;
};

class LoopBuilder {
 public:
  LoopBuilder(WatchedImage& image, VariableFinder& variables, Catalog& catalog)
      : image_(image), variables_(variables), catalog_(catalog) {}

  // Follows calls until the code has about `most_instructions`.
  BuiltLoop build(const WatchedLoop& loop, std::size_t most_instructions);

  BodyFacts& facts_of(const Body& body);

 private:
  class Draft;

  WatchedImage& image_;
  VariableFinder& variables_;
  Catalog& catalog_;
  std::unordered_map<const Body*, std::unique_ptr<BodyFacts>> facts_;
};

}  // namespace eaves::collect
