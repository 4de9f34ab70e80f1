#include "collect/attribution/frames.hpp"

#include <algorithm>

#include "x86/plt.hpp"
#include "x86/spinning.hpp"

namespace eaves::collect {
namespace {

using capture::Origin;
using Kind = profile::Node::Kind;

bool enters_resolver(const Body& body, StepId id) {
  const Step& step = body.steps[id];
  if (body.owners[step.owner].function || id.index == 0) return false;
  const Step& before = body.steps[StepId{id.index - 1}];
  return before.end() == step.address &&
         x86::ends_plt_header(body.bytes_of(before), body.bytes_of(step));
}

}  // namespace

Frames::Frames(const capture::Capture& capture, const CoverageTable::ByRoutine& coverages,
               Bodies& bodies, ContextTree& tree, Catalog& catalog, Selection& selection)
    : capture_(capture),
      coverages_(coverages),
      bodies_(bodies),
      tree_(tree),
      catalog_(catalog),
      selection_(selection),
      by_context_(capture.contexts.size()) {}

const Frame& Frames::resolve(capture::ContextId context) {
  for (auto id = context; id && by_context_[id] == nullptr; id = capture_.contexts[id].parent) {
    path_.push_back(id);
  }
  for (; !path_.empty(); path_.pop_back()) by_context_[path_.back()] = &make_frame(path_.back());
  return *by_context_[context];
}

profile::NodeId Frames::region_of(capture::ContextId context) {
  while (capture_.contexts[context].parent) context = capture_.contexts[context].parent;
  return selection_.node_above(capture_, context);
}

const Frame& Frames::make_frame(capture::ContextId id) {
  const capture::Context& context = capture_.contexts[id];
  const CoverageId coverage = coverages_[context.routine];
  Frame frame{.caller = context.parent ? profile::NodeId{} : selection_.node_above(capture_, id)};
  const Frame* parent = context.parent ? by_context_[context.parent] : nullptr;
  if (context.origin == Origin::python) {
    place_python_line(frame, id);
  } else if (is_interpreter(capture_.routines[context.routine])) {
    frame.caller = frame.leaf = interpreter_node(id);
  } else if (context.origin == Origin::signal) {
    frame.caller = tree_.stand_in({"[signal]"}, frame.caller);
  } else if (context.origin == Origin::unknown) {
    frame.caller = tree_.stand_in({"[unknown callers]"}, frame.caller);
  } else if (context.origin == Origin::overflow) {
    frame.caller = tree_.stand_in({"[context overflow]"}, frame.caller);
  } else if (context.origin == Origin::cold) {
    frame.caller = tree_.stand_in(profile::cold_row, own_node(*parent));
  } else if (parent != nullptr) {
    const bool is_same_body =
        share_a_body(context.routine, capture_.contexts[context.parent].routine);
    if (is_same_body && context.origin == Origin::jump) return *parent;
    find_caller(frame, context);
    if (is_same_body && is_plain_recursion(frame, context)) return *parent;
  }
  frame.body = &bodies_.of(coverage, selection_.copy_beneath(frame.caller));
  if (frame.leaf && !frame.is_python) frame.body->interpreter = tree_[frame.leaf].function;
  frame.is_spliced = parent != nullptr && frame.caller && continues_caller(frame, context.origin);
  frame.has_calls = !frame.is_spliced && frame.body->piece != binary::Piece::outlined;
  find_leaf(frame, parent, context);
  frame.first_node = nodes_.size();
  if (!frame.leaf) nodes_.resize(nodes_.size() + frame.body->slots.size());
  return frames_.emplace_back(frame);
}

void Frames::place_python_line(Frame& frame, capture::ContextId id) {
  const auto [python_frame, line] = capture::PythonLine::unpack(capture_.contexts[id].site);
  frame.is_python = true;
  frame.caller = frame.leaf =
      python_frame ? python_node(region_of(id), python_frame) : interpreter_node(id);
  if (const profile::FileId file = catalog_.file_of(tree_[frame.leaf].function); file && line != 0)
    frame.site.location = {file, line};
}

profile::NodeId Frames::python_node(profile::NodeId above, Id<capture::PythonFrame> id) {
  profile::NodeId& node = python_nodes_[{above, id}];
  if (node) return node;
  const capture::PythonFrame& frame = capture_.python_frames[id];
  profile::FunctionId& function = python_functions_[frame.function];
  if (!function) function = catalog_.python_function(capture_.python_functions[frame.function]);
  if (!frame.parent) return node = tree_.function(above, Kind::called, function, {});
  const profile::NodeId caller = python_node(above, frame.parent);
  const profile::FileId file = catalog_.file_of(tree_[caller].function);
  return node =
             tree_.function(caller, Kind::called, function, {{file, file ? frame.call_line : 0}});
}

void Frames::find_caller(Frame& frame, const capture::Context& context) {
  const Frame& parent = *by_context_[context.parent];
  frame.caller = parent.caller;
  frame.site = parent.site;
  if (is_handed_over(context.origin) || context.origin == Origin::extension ||
      (context.origin == Origin::jump && parent.is_resolver)) {
    return;
  }
  const Body& body = *parent.body;
  const StepId step = body.step_holding(in_file(context.parent, context.site));
  const SlotId slot = step ? body.steps[step].slot : body.owners.front().slot;
  frame.is_resolver = step && enters_resolver(body, step);
  if (slot == caller_slot) return;
  frame.caller = node_of(parent, slot);
  frame.site = step ? body.steps[step].site : Site{};
}

// A function calls itself, and no loop or inlined function lies in between.
bool Frames::is_plain_recursion(const Frame& frame, const capture::Context& context) {
  const Frame& parent = *by_context_[context.parent];
  return context.origin == Origin::call && frame.caller == own_node(parent);
}

bool Frames::spins(const Body& body, capture::RoutineId routine) {
  const auto [known, is_new] = spins_.try_emplace(routine);
  if (is_new && catalog_.runtime_of(body.module, body.function) == profile::Runtime::openmp) {
    known->second = std::ranges::any_of(capture_.routines[routine].basic_blocks, x86::has_spin_hint,
                                        &capture::BasicBlock::bytes);
  }
  return known->second;
}

void Frames::find_leaf(Frame& frame, const Frame* parent, const capture::Context& context) {
  const capture::Routine& routine = capture_.routines[context.routine];
  const Body& body = *frame.body;
  if (frame.leaf) {
    // The frame is the interpreter's, or a Python line.
  } else if (parent != nullptr && parent->is_waiting) {
    frame.is_waiting = !is_handed_over(context.origin) &&
                       catalog_.runtime_of(body.module, body.function) != profile::Runtime::none;
    if (frame.is_waiting) frame.leaf = parent->leaf;
  } else if (parent != nullptr && parent->leaf && !parent->is_python) {
    frame.caller = parent->leaf;
    frame.site = {};
    if (!routine.is_mpi_callback) frame.leaf = parent->leaf;
  } else if (!routine.mpi_name.empty()) {
    const profile::FunctionId function = catalog_.mpi_function(
        catalog_.mapped_module(capture_.modules[routine.mpi_module]), routine.mpi_name);
    frame.leaf = tree_.function(frame.caller, Kind::called, function, frame.site);
    frame.opens_leaf = true;
  } else if (spins(body, context.routine)) {
    const profile::FunctionId function = catalog_.function(
        body.module, {std::string(profile::openmp_waiting_row)}, profile::Function::Kind::waiting);
    frame.leaf = tree_.function(frame.caller, Kind::called, function, frame.site);
    frame.opens_leaf = frame.is_waiting = true;
  }
  if (!frame.leaf) return;
  // Inside an MPI function, slots get no nodes, but the lines of its loops still need a function.
  Table<Slot>& slots = frame.body->slots;
  for (Slot& slot : slots) {
    if (slot.kind == Kind::loop && !slot.function) {
      slot.function = slots[slot.parent].function;
      if (!slot.function) slot.function = tree_[frame.leaf].function;
    }
  }
}

// Whether the frame holds more of the calling function, not a call that the programmer made.
bool Frames::continues_caller(const Frame& frame, Origin origin) const {
  if (origin == Origin::region) return true;
  const Body& body = *frame.body;
  if (body.piece == binary::Piece::whole) return false;
  const profile::FunctionId caller = tree_[frame.caller].function;
  if (body.function == caller) {
    // A specialised copy is a whole function, unless the original merely hands over to it.
    return body.piece != binary::Piece::copy || origin == Origin::jump;
  }
  // clang calls its nameless bodies directly in a region that is not parallel after all.
  return body.piece == binary::Piece::outlined &&
         catalog_.name_of(body.function).starts_with('.') &&
         !catalog_.name_of(caller).starts_with("__kmp");
}

// The engine keeps a part beneath its caller, unless only a debug file has the part's name.
bool Frames::continues_cold_caller(const Body& body, const capture::Edge& call) {
  if (!call.cold_caller || body.piece != binary::Piece::part ||
      call.cold_caller.index >= coverages_.size())
    return false;
  const Body& caller = bodies_.of(coverages_[call.cold_caller], body.copy);
  const StepId step =
      caller.step_holding(call.from - bias_of(capture_, capture_.routines[call.cold_caller]));
  SlotId slot = step ? caller.steps[step].slot : caller_slot;
  while (caller.slots[slot].kind == Kind::loop) slot = caller.slots[slot].parent;
  return caller.slots[slot].function == body.function;
}

profile::NodeId Frames::add_node(const Frame& frame, SlotId id) {
  Body& body = *frame.body;
  Slot& slot = body.slots[id];
  profile::NodeId node;
  if (id == caller_slot) {
    node = frame.caller ? frame.caller : tree_.stand_in({"[unknown]"});
  } else if (slot.parent == caller_slot) {
    node = frame.is_spliced ? frame.caller
                            : tree_.function(frame.caller, Kind::called, slot.function, frame.site);
  } else if (slot.kind != Kind::loop) {
    node = tree_.function(node_of(frame, slot.parent), slot.kind, slot.function, slot.site);
  } else {
    const profile::NodeId parent = node_of(frame, slot.parent);
    if (!slot.loop) {
      slot.loop =
          catalog_.loop({tree_[parent].function, body.module, slot.header, slot.site.location});
    }
    node = tree_.loop(parent, slot.loop);
  }
  slot.function = tree_[node].function;
  return nodes_[frame.first_node + id.index] = node;
}

}  // namespace eaves::collect
