// The calling-context tree, which all threads share (capture/capture.hpp).
//
// There is no shadow stack: a return leads to the parent. Only calls for which that is wrong, such
// as those that fold onto an ancestor, leave a Detour with the thread.
#pragma once

#include <cstdint>

#include "capture/capture.hpp"
#include "engine/record/journal.hpp"

namespace eaves::engine {

struct Link;
struct Routine;
struct Unit;

struct Context {
  Counter* pages;  // by page of its routine's slots; 0 where it has none yet
  // How much it has run in generic code, and at what point that is worth optimising. Threads race
  // on these, which costs nothing but precision.
  std::uint32_t heat;
  std::uint32_t hot_at;

  capture::ContextId id;
  capture::Origin origin;
  bool returns_by_detour;  // whether a return from it can be the end of a detour
  bool optimised;          // whether `unit` is in use
  Context* parent;
  Routine* routine;
  Address site;
  Address return_address;  // of the call that made it, if one did
  std::uint32_t depth;
  std::uint32_t distinct;  // routines on its path

  Context* next_of_routine;
  Context* successor;  // once its routine is retired: the same call of the new code
  Link* incoming;
  Link* outgoing;
  Unit* unit;  // the latest

  // Itself, or the context from which a chain of jumps led here.
  [[nodiscard]] const Context& called() const {
    const Context* head = this;
    while (head->origin == capture::Origin::jump) head = head->parent;
    return *head;
  }
};

}  // namespace eaves::engine
