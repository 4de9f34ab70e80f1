// Holds all translated code, the sites that describe it, and the exits by which threads leave it.
// It is only ever appended to, under the engine's lock, until it is emptied with all threads at
// rest.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/core/gate.hpp"
#include "engine/core/pool.hpp"
#include "engine/translate/fragment.hpp"
#include "engine/translate/patch.hpp"

namespace eaves::engine {

class Assembler;

struct Exit {
  enum class Kind : std::uint8_t {
    move,     // has not been counted; a link will
    watched,  // likewise, out of watched code
    // A branch inside a routine's generic code.
    edge,  // has not been counted: its probe is yet to be emitted, or its page is missing
    warm,  // has been counted, and is taken often
    // Before an instruction of generic code.
    page,   // the page of its gauge is missing
    stale,  // its run has been rewritten
    // After an instruction that ends a run.
    system_call,
    cpuid,
    mark,
    stack_switch,
    // Not from a stub: the thread's attention is wanted.
    stop,
  };

  static constexpr Address in_thread = ~Address{0};

  Move move;
  Address target = in_thread;
  Context* context = nullptr;  // of optimised code
  Kind kind = Kind::move;
  Counter prepaid = 0;  // of the link that optimised code has counted, and then could not take
  std::uint32_t slot = 0;
  Hole jump;  // edge: what leads here, until there is a probe
  // edge: its stub until there is a probe, and then the code of its target. page: what to try again
  Address resume = 0;
};

class CodeCache {
 public:
  static constexpr std::uint32_t stop_exit = 0;

  explicit CodeCache(Range memory);
  ~CodeCache();

  [[nodiscard]] Assembler& assembler() const { return *assembler_; }
  [[nodiscard]] const Gate& gate() const { return gate_; }
  [[nodiscard]] Exit exit(std::uint32_t index) const {
    if (index < in_code) return exits_[index];
    const auto& passage = *pointer_to<const Passage>(memory_.begin + (index - in_code));
    return {passage.move, passage.target};
  }
  // Of any kind but `move`.
  [[nodiscard]] Exit& stored_exit(std::uint32_t index) const { return exits_[index]; }

  // Starts a site at the next byte, and returns it.
  Site& mark(Site site);
  [[nodiscard]] Site* last_site() const;
  // Emits a stub that leaves through `exit`.
  void emit_exit(const Exit& exit);

  // Safe in a signal handler. Null outside translated code.
  [[nodiscard]] const Site* site_at(Address code) const;
  [[nodiscard]] Address start_of(const Site& site) const { return memory_.begin + site.offset; }

  // Threads go on translating until they have all come to rest, so a margin is kept.
  [[nodiscard]] bool nearly_full() const;
  [[nodiscard]] Address room() const;
  void empty();

 private:
  // The moves of generic code are read often, and each only now and then. So they lie right behind
  // their stubs, which the processor has just fetched.
  struct Passage {
    Move move;
    Address target;
  };
  static constexpr std::uint32_t in_code = 1 << 30;  // marks an index as an offset in the cache

  Range memory_;
  std::unique_ptr<Assembler> assembler_;
  Gate gate_;
  Address translations_;  // where they start, after the gate
  Pool<Site> sites_;
  Pool<Exit> exits_;
};

}  // namespace eaves::engine
