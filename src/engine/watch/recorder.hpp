// Emits watched code: one run for one context, which leaves its addresses on the thread's trail.
//
// Every way out of it is an Edge, which leads to the engine until it is chained. A chained edge
// counts its link and keeps the thread's context up to date, so a thread can stop in watched code
// as it does in generic code.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "engine/translate/emitter.hpp"
#include "engine/tree/links.hpp"
#include "engine/watch/stretch.hpp"

namespace eaves::engine {

struct WatchedRun {
  std::vector<Stretch> stretches;
  std::map<Address, Counter> amounts;  // by instruction
  Fragment fragment;
  const std::uint8_t* code = nullptr;
  bool has_gauges = false;
  bool is_shared = false;  // by the contexts that have none of their own; it is never chained
};

struct Edge {
  Hole first;
  Hole last;  // the one that leads to the stub now: each target of an indirect edge adds another
  Address stub;
  bool is_indirect;
  bool is_shared;
  std::uint32_t targets = 0;  // that are chained

  void unchain() {
    first.aim(stub);
    last = first;
    targets = 0;
  }
};
// An exit of watched code has its edge's index for a slot.
using Edges = std::deque<Edge>;

class Recorder : public Emitter {
 public:
  Recorder(Engine& engine, WatchedRun& run, Edges& edges);

  // Sets the run's code.
  void translate(const Run& run, Steps steps);
  // Makes `edge` take `link` to this run, for as long as the trail has room.
  void chain(Edge& edge, const Link& link);

 private:
  void stretch(const Stretch& stretch, Steps steps);
  void record(const Step& step);
  void load_address(const Step& step, const ZydisDecodedOperandMem& operand);
  Xbyak::Address next_word();

  void plain(const Step& step);
  void measure(const Step& step, const x86::Gauge& gauge);
  void ending(const Step& step);
  void indirect(const Step& step, Site& site);
  void leave(const Step& step, Address target, Hole jump);
  void take(const Edge& edge, const Link& link);

  Engine& engine_;
  WatchedRun& run_;
  Edges& edges_;
  // Borrowed for the stretch at hand.
  Xbyak::Reg64 cursor_;
  Xbyak::Reg64 scratch_;
  Address recorded_bytes_ = 0;
};

}  // namespace eaves::engine
