// The stages in which a Body is built, in order. Only Bodies needs them.
#pragma once

#include <vector>

#include "collect/layout/body.hpp"
#include "flow/loop_nest.hpp"

namespace eaves::collect {

// A routine, then its cold parts.
struct Pieces {
  std::vector<const Coverage*> coverages;
  // Into all of them, in order. Those from any of them have become branches, and all other jumps
  // have become calls.
  std::vector<Coverage::Edge> edges;

  [[nodiscard]] const Coverage& head() const { return *coverages.front(); }
};

// Fills in `code` and `steps`.
void decode_steps(Body& body, const Pieces& pieces, WorkTable& works);

// Fills in `owners`, `function`, `piece` and each step's owner.
void find_owners(Body& body, const Coverage& head, Catalog& catalog);

// Fills in `blocks` and `starts`.
void cut_blocks(Body& body, const Pieces& pieces);

// The nodes of the graph are the body's blocks.
struct ControlFlow {
  flow::Graph graph;
  flow::LoopNest nest;
  std::vector<bool> is_shown;  // by loop; the code of one that is not counts as its parent's
};
ControlFlow find_control_flow(Body& body, const Pieces& pieces, binary::Binary* binary);

// Fills in `slots`, and where each owner, block and step lies.
void lay_out_slots(Body& body, const ControlFlow& flow, Catalog& catalog);

}  // namespace eaves::collect
