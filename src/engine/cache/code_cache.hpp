// Holds all translated code, the sites that describe it, and the exits by which threads leave it.
// It is only ever appended to, under the engine's lock, until it is emptied with all threads at
// rest.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/cache/fast_dispatch.hpp"
#include "engine/cache/fragment.hpp"
#include "engine/cache/stubs.hpp"
#include "engine/core/patch_site.hpp"
#include "engine/core/pool.hpp"

namespace eaves::engine {

class Assembler;

struct Exit {
  enum class Kind : std::uint8_t {
    move,     // has not been counted; a link will
    watched,  // likewise, out of traced code
    // A branch inside a routine's baseline code.
    fork,  // is yet to be laid out; the flags say by which edge it leaves
    edge,  // has not been counted: it is yet to be connected, or its page is missing
    warm,  // has been counted, and is taken often
    // Before an instruction of baseline code.
    page,   // the page of its value probe is missing
    stale,  // its basic block has been rewritten
    // After an instruction that ends a basic block.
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
  Condition condition = 0;      // of a fork
  bool may_be_implied = false;  // of an edge: its instruction has no way out of the routine
  bool is_connected = false;    // of an edge
  Counter prepaid = 0;  // of the link that optimised code has counted, and then could not take
  // move: where threads keep its link. edge: where it is counted. Both may be 0, for nowhere.
  // fork: once it is laid out, the exit for falling through, which that for its target follows.
  std::uint32_t slot = 0;
  PatchSite jump;  // edge: what leads to its stub; none if control is to fall into it
  // edge: its stub until it is connected. Then, as for warm, the code of its target.
  // fork: its BranchPatchSite. page: what to try again.
  Address resume = 0;
};

class CodeCache {
 public:
  static constexpr std::uint32_t stop_exit = 0;

  explicit CodeCache(Range memory);
  ~CodeCache();

  [[nodiscard]] Assembler& assembler() const { return *assembler_; }
  [[nodiscard]] const Gate& gate() const { return gate_; }
  [[nodiscard]] const FastDispatch& fast_dispatch() const { return fast_dispatch_; }
  [[nodiscard]] Exit& exit(std::uint32_t index) const { return exits_[index]; }
  [[nodiscard]] std::uint32_t next_exit() const { return exits_.size(); }

  // Starts a site at the next byte, and returns it.
  Site& mark(Site site);
  [[nodiscard]] Site* last_site() const;
  // Emits code that leaves through `exit`, by the gate or by a door of the fast dispatch.
  Exit& emit_exit(const Exit& exit) { return emit_exit(exit, gate_.enter); }
  Exit& emit_exit(const Exit& exit, Address door);
  // The same for an exit that is seldom taken. Its stub lies out of the way, and has no site.
  Address add_stub(const Exit& exit);

  // Safe in a signal handler. Null outside translated code.
  [[nodiscard]] const Site* site_at(Address code) const;
  [[nodiscard]] Address start_of(const Site& site) const { return memory_.begin + site.offset; }

  // Threads go on translating until they have all come to rest, so a margin is kept.
  [[nodiscard]] bool nearly_full() const;
  [[nodiscard]] Address room() const;
  void empty();

 private:
  Range memory_;
  std::unique_ptr<Assembler> assembler_;
  Gate gate_;
  FastDispatch fast_dispatch_;
  Address translations_;  // where they start, after those two
  Address stubs_ = 0;     // they grow down from the end
  Pool<Site> sites_;
  Pool<Exit> exits_;
};

}  // namespace eaves::engine
