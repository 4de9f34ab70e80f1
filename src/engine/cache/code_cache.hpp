// The code cache holds all translated code, the sites that describe it (fragment.hpp), and the
// exits by which threads leave it (exit.hpp). Code is appended under the engine's lock. When the
// cache is nearly full, the dispatcher halts all threads and empties it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "engine/cache/exit.hpp"
#include "engine/cache/fast_dispatch.hpp"
#include "engine/cache/fragment.hpp"
#include "engine/cache/stubs.hpp"
#include "engine/core/pool.hpp"

namespace eaves::engine {

class Assembler;

class CodeCache {
 public:
  static constexpr std::uint32_t stop_exit = 0;

  CodeCache(Range memory, const EntryPoints& entries);
  ~CodeCache();

  [[nodiscard]] Assembler& assembler() const { return *assembler_; }
  [[nodiscard]] const Stubs& stubs() const { return stubs_; }
  [[nodiscard]] const FastDispatch& fast_dispatch() const { return fast_dispatch_; }
  [[nodiscard]] Exit& exit(std::uint32_t index) const { return exits_[index]; }
  [[nodiscard]] std::uint32_t next_exit() const { return exits_.size(); }

  // Starts a site at the next byte, and returns it.
  Site& mark(Site site);
  [[nodiscard]] Site* last_site() const;
  // Emits code that takes `exit`, through the context switch or an `entry` of the fast dispatch.
  Exit& emit_exit(const Exit& exit) { return emit_exit(exit, stubs_.enter); }
  Exit& emit_exit(const Exit& exit, Address entry);
  // Emits code that takes an exit which names its link.
  void emit_hooked_exit(const Exit& exit);
  // Emits a seldom-taken exit as a stub at the far end of the cache, where it has no site.
  Address add_stub(const Exit& exit);

  // Returns null outside translated code. This is safe in a signal handler.
  [[nodiscard]] const Site* site_at(Address code) const;
  [[nodiscard]] Address start_of(const Site& site) const { return memory_.begin + site.offset; }

  // Keeps a margin, because threads go on translating until they have all been halted.
  [[nodiscard]] bool nearly_full() const;
  [[nodiscard]] Address room() const;
  // Notes that the translations of so many basic blocks are of no more use. Once these outnumber
  // `all_blocks`, which it would take to fill the cache again, it counts as nearly full.
  void add_garbage(std::size_t blocks, std::size_t all_blocks);
  void empty();

 private:
  Range memory_;
  std::unique_ptr<Assembler> assembler_;
  Stubs stubs_;
  FastDispatch fast_dispatch_;
  Address translations_;    // where translated code starts
  Address exit_stubs_ = 0;  // the lowest exit stub; they grow down from the end
  std::size_t garbage_ = 0;
  std::atomic<bool> is_mostly_garbage_ = false;
  Pool<Site> sites_;
  Pool<Exit> exits_;
};

}  // namespace eaves::engine
