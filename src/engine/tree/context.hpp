// The calling-context tree, which all threads share (capture/capture.hpp).
//
// There is no shadow stack: a return leads to the parent. Only calls for which that is wrong, such
// as those that fold onto an ancestor, leave a ShadowEntry with the thread.
#pragma once

#include <atomic>
#include <cstdint>

#include "capture/capture.hpp"
#include "engine/record/journal.hpp"

namespace eaves::engine {

struct Link;
struct LinkTable;
struct Routine;
struct Unit;

struct Context {
  Counter* pages;  // by page of its routine's slots; 0 where it has none yet
  // How much it has run in baseline code, and at what point that is worth optimising. Threads race
  // on these, which costs nothing but precision.
  std::uint32_t heat;
  std::uint32_t hot_at;

  std::atomic<Link*> usual_return;      // to its caller, if that link could be made in advance
  std::atomic<Link*> outgoing;          // a list of all others, newest first
  std::atomic<const LinkTable*> table;  // of those, once there are more than a few
  std::uint32_t outgoing_count;

  capture::ContextId id;
  Context* parent;
  Routine* routine;
  std::uint16_t depth;
  std::uint16_t distinct;  // routines on its path
  capture::Origin origin;
  std::uint8_t call_length;    // of the instruction at `site`, if that is a call
  bool may_pop_shadow_entry;   // whether a return from it can be the end of a shadow-stack entry
  bool optimised : 1;          // whether `unit` is in use
  bool has_hooked_return : 1;  // so optimised code leaves its returns to the dispatcher
  // The paths beneath it are of no interest, so there is one context for each routine. Only a flat
  // context has flat children.
  bool flat : 1;
  // The tree that it is in. A client may keep several, and move threads between them (twin()). The
  // engine only compares these labels, and the first tree has null.
  const capture::Zone* zone;
  Address site;
  std::uint64_t on_path;  // a bit for each routine on its path, which many routines share

  Context* next_of_routine;
  Link* incoming;  // a list
  Unit* unit;      // the latest

  [[nodiscard]] bool has_page(std::uint32_t slot) const {
    return pages[slot / format::slots_per_page] != 0;
  }
  // Of a slot for which it has a page.
  [[nodiscard]] Counter counter(std::uint32_t slot) const {
    return pages[slot / format::slots_per_page] +
           slot % format::slots_per_page * sizeof(std::int64_t);
  }

  // Where it returns to, if it was called.
  [[nodiscard]] bool returns_to(Address address) const {
    return call_length != 0 && address == site + call_length;
  }

  // Itself, or the context from which a chain of jumps led here.
  [[nodiscard]] const Context& called() const {
    const Context* head = this;
    while (head->origin == capture::Origin::jump) head = head->parent;
    return *head;
  }
};

}  // namespace eaves::engine
