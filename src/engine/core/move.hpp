// A move is a transfer of control out of a basic block. The engine also makes up moves for
// transfers that no instruction causes, such as the start of a thread.
#pragma once

#include <cstdint>

#include "base/id.hpp"

namespace eaves::engine {

struct Move {
  enum class Kind : std::uint8_t {
    jump,  // includes conditional branches and falling through
    call,
    ret,
    resume,    // the thread continues in a context that is known already
    begin,     // a thread or a signal handler starts in a context that is known already
    handover,  // a runtime starts the body of work that it was handed (clients/handover/)
  };

  // The address of the instruction. A move without an instruction has one of the small numbers
  // below instead, which keeps its links apart from those of other moves.
  Address from = 0;
  Kind kind = Kind::resume;
  bool direct = false;      // whether the target is encoded in the instruction
  std::uint8_t length = 0;  // the length of a call instruction
  // The bytes that a return pops besides the return address. The field fills the struct, since one
  // with padding at its end is copied by overlapping stores, which stall the next load.
  std::uint32_t popped = 0;

  static constexpr Move after_stop() { return {0, Kind::resume}; }
  static constexpr Move after_call() { return {1, Kind::resume}; }
  static constexpr Move beginning() { return {2, Kind::begin}; }
  static constexpr Move usual_return() { return {3, Kind::ret}; }    // by any `ret`
  static constexpr Move shared_return() { return {4, Kind::ret}; }   // see tree/sharing.hpp
  static constexpr Move to_region() { return {5, Kind::handover}; }  // an OpenMP body
  static constexpr Move to_task() { return {6, Kind::handover}; }    // any other body

  static constexpr Move to_extension() { return {7, Kind::handover}; }  // from an interpreter
  static constexpr bool is_instruction(Address from) { return from > to_extension().from; }
};

}  // namespace eaves::engine
