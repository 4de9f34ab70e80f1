// The fast dispatch is assembly code by which baseline code takes a cached link. It saves three
// registers and the flags, and calls nothing. On a miss it goes on to the context switch
// (stubs.hpp), so the caller must have set Thread::exit.
//
// The link is either the usual return of the thread's context, or the one that the thread has
// cached in a slot of that context (dispatch/fast_growth.hpp) or beside the call that a
// shadow-stack entry stands for (cached_return_of()). A return to optimised code needs no link,
// if its entry has a continuation (unit.hpp).
#pragma once

#include <array>
#include <cstdint>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class Assembler;

struct FastDispatch {
  // Once in this many passes a link takes the context switch, so that its source gains heat.
  static constexpr std::uint32_t period = 64;

  FastDispatch(Assembler& code, Address context_switch);

  // The entry points. `direct` and `indirect` need Thread::slot to be set. `indirect` and `ret`
  // expect the target in rcx, and the program's rcx to be spilled.
  Address direct = 0;
  Address indirect = 0;
  Address ret = 0;
  // Takes the link in rcx, which optimised code has counted and pushed the entry for. The program's
  // rcx is spilled.
  Address counted = 0;
  // The restartable end of each entry point's code (see Stubs::epilogue).
  std::array<Range, 6> epilogues{};
};

}  // namespace eaves::engine
