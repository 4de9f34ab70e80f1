// Maps the machine-level contexts of one process image to nodes of the source-level tree. This step
// removes what the programmer never wrote: PLT stubs, the lazy resolver's tail call, cold parts,
// split functions, the runtime between an OpenMP region and its body, the insides of MPI, and
// those of OpenMP's waiting.
//
// Nodes are made on request, so that a context without counts adds none.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "capture/capture.hpp"
#include "collect/attribution/context_tree.hpp"
#include "collect/attribution/selection.hpp"
#include "collect/layout/bodies.hpp"

namespace eaves::collect {

// A body beneath one caller.
struct Frame {
  Body* body = nullptr;
  profile::NodeId caller;  // none for a root
  Site site;
  bool is_spliced = false;   // its function's code goes straight into the caller's node
  bool has_calls = true;     // entering it is a call of its function
  bool is_resolver = false;  // the dynamic linker's, on the first call through a PLT stub
  profile::NodeId leaf;      // the MPI function, interpreter or waiting that has all its work
  bool is_waiting = false;   // the leaf is the last of those
  bool is_python = false;    // it stands for the line `site` of the Python function `leaf`
  bool opens_leaf = false;   // a call of the frame is a call of that function
  std::size_t first_node = 0;
};

class Frames {
 public:
  Frames(const capture::Capture& capture, const CoverageTable::ByRoutine& coverages, Bodies& bodies,
         ContextTree& tree, Catalog& catalog, Selection& selection);

  const Frame& of(capture::ContextId context) {
    return by_context_[context] != nullptr ? *by_context_[context] : resolve(context);
  }

  // Returns null unless of() was called for the context or for one beneath it.
  [[nodiscard]] const Frame* known(capture::ContextId context) const {
    return by_context_[context];
  }

  profile::NodeId node_of(const Frame& frame, SlotId slot) {
    if (frame.leaf) return frame.leaf;
    const profile::NodeId node = nodes_[frame.first_node + slot.index];
    return node ? node : add_node(frame, slot);
  }

  // The node of the frame's function, outside its loops.
  profile::NodeId own_node(const Frame& frame) {
    return node_of(frame, frame.body->owners.front().slot);
  }

  // Where an instruction that ran in `context` lies in its module's file.
  [[nodiscard]] Address in_file(capture::ContextId context, Address instruction) const {
    return instruction - bias_of(capture_, capture_.routines[capture_.contexts[context].routine]);
  }

  [[nodiscard]] bool share_a_body(capture::RoutineId a, capture::RoutineId b) const {
    return bodies_.share_a_body(coverages_[a], coverages_[b]);
  }

  // Whether a cold call of `body` only goes on with the function that makes it.
  bool continues_cold_caller(const Body& body, const capture::Edge& call);

  // Whether the node is in the part of the run that is measured.
  [[nodiscard]] bool is_kept(profile::NodeId node) { return selection_.is_kept(node); }

  // The row of the interpreter, in the regions that the context is in.
  profile::NodeId interpreter_node(capture::ContextId context) {
    return tree_.stand_in(profile::interpreter_row, region_of(context));
  }

  // The node of the innermost region that the context is in, if any.
  profile::NodeId region_of(capture::ContextId context);

 private:
  const Frame& resolve(capture::ContextId context);
  const Frame& make_frame(capture::ContextId id);
  void find_caller(Frame& frame, const capture::Context& context);
  [[nodiscard]] bool is_plain_recursion(const Frame& frame, const capture::Context& context);
  void find_leaf(Frame& frame, const Frame* parent, const capture::Context& context);
  [[nodiscard]] bool spins(const Body& body, capture::RoutineId routine);
  [[nodiscard]] bool continues_caller(const Frame& frame, capture::Origin origin) const;
  [[nodiscard]] bool is_interpreter(const capture::Routine& routine) const {
    return routine.module && capture_.modules[routine.module].is_interpreter;
  }
  void place_python_line(Frame& frame, capture::ContextId id);
  profile::NodeId python_node(profile::NodeId above, Id<capture::PythonFrame> id);
  profile::NodeId add_node(const Frame& frame, SlotId id);

  const capture::Capture& capture_;
  const CoverageTable::ByRoutine& coverages_;
  Bodies& bodies_;
  ContextTree& tree_;
  Catalog& catalog_;
  Selection& selection_;
  std::unordered_map<capture::RoutineId, bool> spins_;
  std::deque<Frame> frames_;
  Table<profile::FunctionId, capture::PythonFunction> python_functions_ =
      Table<profile::FunctionId, capture::PythonFunction>(capture_.python_functions.size());
  std::map<std::pair<profile::NodeId, Id<capture::PythonFrame>>, profile::NodeId> python_nodes_;
  Table<const Frame*, capture::Context> by_context_;
  std::vector<capture::ContextId> path_;  // for resolve()
  std::vector<profile::NodeId> nodes_;    // for each slot of each frame
};

}  // namespace eaves::collect
