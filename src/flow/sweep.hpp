// Recovers the control flow of a function from its bytes alone, by a linear sweep: compilers put no
// data among x86 code, so it can be read from end to end. The engine uses this for code that has
// not run yet, and a survey because it never sees which way a branch goes.
#pragma once

#include <functional>
#include <vector>

#include "base/cursor.hpp"
#include "x86/skimmer.hpp"

namespace eaves::flow {

// Straight-line code up to the next jump, branch, call or return. Unlike a basic block, it is not
// split where a jump leads into it.
struct Segment {
  Address begin;
  Address last;  // the address of its last instruction, which the fields below describe
  Address end;
  Address target;  // 0 unless that is a direct jump, branch or call
  x86::Flow flow;
  bool falls_through;
  bool is_fallen_into;  // from the segment before it, or as the function's entry
};

// A jump or a branch. Assembly that runs on past the end of its function counts as one too.
struct Jump {
  Address from;
  Address end;  // of the instruction
  Address to;   // 0 if it is indirect
};

struct Sweep {
  Sweep() = default;
  // `returns` says whether the call that ends a segment can return. Without it, every call can.
  Sweep(ByteRange code, x86::Skimmer& skimmer,
        const std::function<bool(const Segment&)>& returns = {});

  ByteRange code;
  std::vector<Segment> segments;  // by address, without padding that nothing falls into
  std::vector<Jump> jumps;
  bool is_whole = true;  // no byte was skipped for being no instruction
};

}  // namespace eaves::flow
