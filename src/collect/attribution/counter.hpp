// Turns the edge counts and time samples of one process image into the tallies of nodes, and into
// each body's execution counts.
#pragma once

#include "capture/implied.hpp"
#include "collect/attribution/accumulator.hpp"
#include "collect/attribution/frames.hpp"
#include "collect/source/line_sums.hpp"

namespace eaves::collect {

class Counter {
 public:
  // Only PLT stubs go to `lines`, because their line is their caller's.
  Counter(const capture::Capture& capture, capture::ImpliedEdges& implied, Frames& frames,
          ContextTree& tree, Accumulator& accumulator, CopyLines& lines)
      : capture_(capture),
        implied_(implied),
        frames_(frames),
        tree_(tree),
        accumulator_(accumulator),
        lines_(lines) {}

  // Adds the counts to the accumulator's open thread.
  void add(const capture::ThreadCounts& counts);

  // Where an instruction lies in one context. `step` is none if no step holds it.
  struct Place {
    const Frame& frame;
    StepId step;
    SlotId slot;
    profile::NodeId node;
  };
  Place place_of(capture::ContextId context, Address instruction);

 private:
  // The blocks of a body that run when an edge is taken. This is the same in every context.
  struct Route {
    BlockId from;  // none for a call
    BlockId first;
    BlockId last;
    bool is_known = false;
    Body::Copy copy = Body::Copy::kept;  // that `edge_count` lies in
    bool enters = false;                 // there may be a call or loop entries to count
    bool continues_caller = false;       // it is a cold call of a part of the calling function
    bool stays_in_loop = false;          // the blocks hold no further entry, and no loop header
    std::int64_t* edge_count = nullptr;
  };

  // The work of the current context in one slot.
  struct Sum {
    std::int64_t instructions = 0;
    std::int64_t bytes_read = 0;
    std::int64_t bytes_written = 0;
    PlainMix<std::int64_t> plain;
    bool is_used = false;
  };

  void add_context(capture::ContextId context);
  void follow(const Frame& frame, Route& route, std::int64_t count);
  void add_calls(capture::ContextId id, std::int64_t calls);
  void add_probe_value(const capture::ProbeValue& probe_value);
  void add_python_flops(const capture::PythonFlops& flops);
  void add_time(const capture::Time& time);

  [[nodiscard]] Route route_of(const Body& body, capture::EdgeId id) const;
  void enter(const Frame& frame, const Block* from, const Block& to, std::int64_t count);
  void execute(const Frame& frame, BlockId id, std::int64_t count);
  void add_to(const Frame& frame, SlotId slot, const Sum& sum);

  profile::Line& line_of_caller(const Frame& frame);
  profile::Line& line_of(const Frame& frame, profile::NodeId node, profile::Location location);

  const capture::Capture& capture_;
  capture::ImpliedEdges& implied_;
  Frames& frames_;
  ContextTree& tree_;
  Accumulator& accumulator_;
  CopyLines& lines_;
  Table<Route, capture::Edge> routes_ = Table<Route, capture::Edge>(capture_.edges.size());
  std::vector<capture::Transfer> transfers_;  // of the current context
  Table<Sum, Slot> sums_;
  std::vector<SlotId> used_;
};

}  // namespace eaves::collect
