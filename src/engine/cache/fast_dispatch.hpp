// A small door beside the gate, by which baseline code takes a link that it has taken before. It
// saves three registers and calls nothing. Whatever it cannot do, it leaves to the gate.
//
// The link is the one that the thread keeps in a slot of its context (dispatch/follow.hpp), or the
// context's usual return. Thread::exit must be set, in case the gate is needed.
#pragma once

#include <array>
#include <cstdint>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class Assembler;

struct FastDispatch {
  // Every so many passes of a link go through the gate, which tells how hot its source is.
  static constexpr std::uint32_t period = 64;

  FastDispatch(Assembler& code, Address context_switch);

  // The first two need Thread::slot. The last two find the target in rcx, which is spilled.
  Address direct = 0;
  Address indirect = 0;
  Address ret = 0;
  // Each as Stubs::way_out.
  std::array<Range, 3> ways_out{};
};

}  // namespace eaves::engine
