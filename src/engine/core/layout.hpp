// The layout of the address space that the engine shares with the program.
//
//   ... | thread 1 | thread 0 | journal | libraries | code cache | program | its heap ...  engine
//
// Libraries and a position-independent program lie within 2 GiB of the code cache, so that their
// RIP-relative operands stay in reach. No range is reserved in advance, so `ulimit -v` sees only
// what is used. Each part grows in place, far from where the kernel puts mappings.
//
// A sanitizer's runtime lays its shadow memory over most of the address space, and ThreadSanitizer
// refuses to start if it finds a mapping there. All sanitizers leave free the range in which the
// kernel puts position-independent programs, so everything but the later thread areas lies there.
#pragma once

#include <cstdint>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

struct Layout {
  // A thread area holds all that the engine keeps for one thread. Offsets count from its Thread
  // object, where %gs points. Below that lie the engine's stack, the signal stack and the shadow
  // stack; above it lie the counters, the time samples, the clients' memory and the events.
  static constexpr Address stack_bytes = 128 * kib;
  static constexpr Address signal_stack_bytes = 64 * kib;
  static constexpr Address below_thread = 512 * mib;
  static constexpr Address counters_offset = 16 * kib;
  static constexpr Address times_offset = 1 * gib;
  static constexpr Address times_bytes = 512 * mib;
  static constexpr Address client_offset = times_offset + times_bytes;
  static constexpr Address client_bytes = 2 * gib;
  static constexpr Address events_offset = client_offset + client_bytes;
  static constexpr Address events_bytes = 1088 * mib;
  static constexpr Address area_bytes = below_thread + events_offset + events_bytes;

  static constexpr Address journal_bytes = 16 * gib;
  static constexpr Address library_bytes = 1536 * mib;

  // The start of the range that sanitizers leave free. The engine lies 341 GiB or more above it.
  static constexpr Address sanitizer_floor = 0x5500'0000'0000;

  explicit Layout(Address cache_bytes) {
    static const char in_engine = 0;
    const Address at_random = align_down(word(&in_engine) % (64 * gib), 2 * mib);
    // All addresses in the code cache have the same upper half (ShadowEntry::continuation).
    const Address anchor = sanitizer_floor + 32 * gib + (at_random & ~(2 * gib));
    cache = {anchor, anchor + cache_bytes};
    libraries = {anchor - library_bytes, anchor};
    journal = {libraries.begin - journal_bytes, libraries.begin};
  }

  [[nodiscard]] Address program() const { return align_up(cache.end, 2 * mib); }
  [[nodiscard]] Address thread(std::uint32_t area) const {
    return journal.begin - (area + Address{1}) * area_bytes + below_thread;
  }

  Range cache;
  Range libraries;
  Range journal;
};

}  // namespace eaves::engine
