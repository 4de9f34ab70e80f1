// A link remembers where one move from one context leads, and counts it. Links are looked up
// without the engine's lock, and changed with it.
#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>

#include "engine/core/pool.hpp"
#include "engine/core/threads.hpp"
#include "engine/translate/patch.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

struct Link {
  // A jump by which optimised code takes the link without the gate, if it leads to optimised code.
  struct Shortcut {
    Hole jump;
    Address stub;  // for when it does not
  };

  Context* source;
  Address from;
  Address target;

  Context* context;
  Counter counter;
  capture::Arrival arrival;
  bool pushes_detour;  // the return will not lead to the parent of `context`
  bool hooked;         // it enters a function that has a hook, or an `operation`
  // It calls an OpenMP body. Such a link only says which: the context is that of the region that is
  // being run, and the count goes to a second link, from there.
  bool adopts;
  std::atomic<const std::uint8_t*> code;  // null until it is known, and again when it is gone

  const mpi::Operation* operation;  // of MPI. That needs the gate, but seldom the slow one
  Link* next_incoming;
  Link* next_outgoing;
  std::forward_list<Shortcut> shortcuts;
};

// What the counts of a link, or of the code that stands in for it, mean.
format::Meaning meaning_of(const Link& link);

class Links {
 public:
  Links(Journal& journal, Threads& threads);

  [[nodiscard]] Link* find(const Context* source, Address from, Address target) const {
    if (source->outgoing_count.load(std::memory_order_acquire) > longest_list)
      return search(*table_.load(std::memory_order_acquire), source, from, target).link;
    Link* link = source->outgoing.load(std::memory_order_acquire);
    while (link != nullptr && (link->from != from || link->target != target))
      link = link->next_outgoing;
    return link;
  }
  // The link that a move would take.
  [[nodiscard]] Link* find(const Context* source, const Move& move, Address target) const {
    Link* link = source->usual_return.load(std::memory_order_acquire);
    if (move.kind == Move::Kind::ret && link != nullptr && link->target == target) return link;
    return find(source, move.from, target);
  }

  Link& add(Context& source, const Move& move, Address target, Context& context,
            capture::Arrival arrival);
  // Lets others find it, in place of any older link for the same move.
  void publish(Link& link);

 private:
  // Most contexts have a few links, made at about the same time and so close in memory. Only the
  // links of those that have more go into the hash table.
  static constexpr std::uint32_t longest_list = 4;

  using Slot = std::atomic<Link*>;
  struct Table {
    std::uint64_t mask;
    Slot* slots;
  };

  struct Found {
    Link* link;
    Slot* slot;  // where it is, or would go
  };
  static Found search(const Table& table, const Context* source, Address from, Address target) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    for (std::uint64_t i = ((word(source) ^ from * odd) + target) * odd >> 32;; ++i) {
      Slot& slot = table.slots[i & table.mask];
      Link* link = slot.load(std::memory_order_acquire);
      if (link == nullptr ||
          (link->source == source && link->from == from && link->target == target))
        return {link, &slot};
    }
  }
  void insert(Link& link);
  void grow();

  Journal& journal_;
  Threads& threads_;
  Pool<Link> links_;
  std::uint64_t hashed_ = 0;
  std::atomic<const Table*> table_ = nullptr;  // old ones stay, for threads that are reading them
};

}  // namespace eaves::engine
