// How control leaves a basic block.
#pragma once

#include <cstdint>

#include "base/id.hpp"

namespace eaves::engine {

struct Move {
  enum class Kind : std::uint8_t {
    jump,  // or a branch, or falling through
    call,
    ret,
    resume,    // in the thread's context, which is known already
    begin,     // likewise, as a thread or a handler
    handover,  // from the context that handed work to a runtime, to its body
               // (clients/handover/handovers.hpp)
  };

  // The instruction. A move that has none has one of the small numbers below instead, which tells
  // its links from the others.
  Address from = 0;
  Kind kind = Kind::resume;
  bool direct = false;       // whether the instruction holds the target
  std::uint8_t length = 0;   // of a call
  std::uint16_t popped = 0;  // by a return, besides its address

  static constexpr Move after_stop() { return {0, Kind::resume}; }
  static constexpr Move after_call() { return {1, Kind::resume}; }
  static constexpr Move beginning() { return {2, Kind::begin}; }
  static constexpr Move usual_return() { return {3, Kind::ret}; }    // by whichever instruction
  static constexpr Move shared_return() { return {4, Kind::ret}; }   // likewise (sharing.hpp)
  static constexpr Move to_region() { return {5, Kind::handover}; }  // an OpenMP body
  static constexpr Move to_task() { return {6, Kind::handover}; }    // any other body

  static constexpr bool is_instruction(Address from) { return from > to_task().from; }
};

}  // namespace eaves::engine
