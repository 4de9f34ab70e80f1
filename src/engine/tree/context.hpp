// A context is a node of the calling-context tree, which all threads share (capture/capture.hpp).
//
// A return normally leads to the parent context, so most calls push nothing. Only the other calls,
// such as those that fold onto an ancestor, push an entry on the thread's shadow stack.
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
  // The counters for the routine's slots are allocated a page at a time. This table holds the first
  // counter of each page, or 0 where the context has not needed the page yet.
  Counter* pages;
  // How much the context has run in baseline code, and the heat at which it is optimised
  // (translate/tiers.hpp). Threads race on these, which costs nothing but precision.
  std::uint32_t heat;
  std::uint32_t hot_at;

  std::atomic<Link*> usual_return;      // the link to the caller, if it was made in advance
  std::atomic<Link*> outgoing;          // all other links from here, newest first
  std::atomic<const LinkTable*> table;  // an index of those, once there are more than a few
  std::uint32_t outgoing_count;

  capture::ContextId id;
  Context* parent;
  Routine* routine;
  std::uint16_t depth;
  std::uint16_t distinct;  // the number of different routines on its path
  capture::Origin origin;
  std::uint8_t call_length;   // the length of the instruction at `site`, if that is a call
  bool may_pop_shadow_entry;  // whether a return from here may have a shadow-stack entry
  // Set until the context, or one beneath it, first runs a FLOP. Baseline code tests this.
  bool awaits_flop;
  std::uint8_t calls_deep;     // the calls on its path, up to a maximum
  bool optimised : 1;          // whether `unit` is in use
  bool has_hooked_return : 1;  // if set, optimised code leaves returns to the dispatcher
  // Beneath a flat context, call paths are of no interest, so each routine has a single context.
  // All children of a flat context are flat.
  bool flat : 1;
  bool cold : 1;              // it stands for many call paths (cold.hpp)
  bool has_cold_callees : 1;  // it is the parent of a context of Origin::cold
  bool is_extension : 1;      // it is cold, and an interpreter has called it
  bool is_in_import : 1;      // it lies beneath a Python import, and has the smaller budget
  bool is_partial : 1;        // the journal has a PartialRecord for it
  bool synchronises : 1;      // it is a parallel runtime's fork, barrier or lock
  // The context beneath which cold calls from here are counted: this one or an ancestor. If it is
  // null, all calls from here are kept.
  Context* anchor;
  // Identifies the context's tree. A client may keep several trees and move threads between them
  // (Contexts::twin). The engine only compares these pointers, and the first tree has null.
  const capture::Zone* zone;
  Address site;
  std::uint64_t on_path;  // a Bloom filter of the routines on its path

  Context* next_of_routine;
  Context* next_cold;
  Link* incoming;  // linked by Link::next_incoming
  Unit* unit;      // the latest optimised translation

  [[nodiscard]] bool is_paused() const { return zone != nullptr && zone->paused; }
  [[nodiscard]] bool serves_all_callers() const { return cold || flat; }
  [[nodiscard]] bool has_page(std::uint32_t slot) const {
    return pages[slot / format::slots_per_page] != 0;
  }
  // The context must have the page of this slot.
  [[nodiscard]] Counter counter(std::uint32_t slot) const {
    return pages[slot / format::slots_per_page] +
           slot % format::slots_per_page * sizeof(std::int64_t);
  }

  // Whether the context was entered by a call whose return address is `address`.
  [[nodiscard]] bool returns_to(Address address) const {
    return call_length != 0 && address == site + call_length;
  }

  // Whether this is a runtime's own code at or beneath a context that `synchronises`.
  [[nodiscard]] bool is_in_synchronisation() const {
    const Context* above = this;
    while (!above->synchronises &&
           (above->origin == capture::Origin::call || above->origin == capture::Origin::jump))
      above = above->parent;
    return above->synchronises;
  }

  // Returns the start of the chain of tail calls that led here, which may be this context itself.
  [[nodiscard]] const Context& called() const {
    const Context* head = this;
    while (head->origin == capture::Origin::jump) head = head->parent;
    return *head;
  }
};

}  // namespace eaves::engine
