// A link is an edge between contexts. It caches the context and the code that one move from one
// context leads to, and has a counter for that move. Threads look links up without the engine's
// lock, and change them with it.
#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <utility>

#include "base/index.hpp"
#include "engine/code/routine.hpp"
#include "engine/core/arena.hpp"
#include "engine/core/patch_site.hpp"
#include "engine/thread/hook.hpp"
#include "engine/thread/threads.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

struct Link {
  // A jump by which optimised code takes the link directly, without a context switch.
  struct Shortcut {
    PatchSite jump;
    Address stub;  // the exit stub that it leads to while the target has no optimised code
  };

  Context* source;
  Address from;
  Address target;

  Context* context;
  Counter counter;
  capture::Arrival arrival;
  bool pushes_shadow_entry;  // the return will not lead to the parent of `context`
  bool is_replaced;  // a cold call that has been given a context, and must not be taken again
  bool is_direct;    // these two are those of its Move
  std::uint8_t length;
  std::atomic<const std::uint8_t*> code;  // null until it is known, and again when it is gone
  // How often optimised code has counted the link and then had to take it by the context switch.
  // Threads race on this.
  std::uint64_t times_counted_early;

  // A client may clear this without the lock, unless it redirects. Readers load it only once.
  mutable const Hook* volatile hook;
  Link* next_incoming;
  Link* next_outgoing;
  std::forward_list<Shortcut> shortcuts;

  [[nodiscard]] bool redirects() const {
    const Hook* const loaded = hook;
    return loaded != nullptr && loaded->redirects;
  }
  [[nodiscard]] bool follows_stop() const { return from == Move::after_stop().from; }
  // Whether taking the link needs nothing more than counting it.
  [[nodiscard]] bool is_plain() const { return !pushes_shadow_entry && hook == nullptr; }
};

// A link that pushes a shadow-stack entry has a second word after its counter. In that, each thread
// caches the link by which the call last returned, for the fast dispatch.
constexpr Counter cached_return_of(Counter call) { return call + sizeof(std::int64_t); }

// Describes, for the journal, the transfer that a link or its shortcuts count.
format::Meaning meaning_of(const Link& link);

// Describes control leaving the instruction `from` by none of its edges (format::ImpliedRecord).
inline format::Meaning no_edge(const Context& context, Address from) {
  return {
      from, 0, context.id, context.id, format::Meaning::Kind::transfer, capture::Arrival::branch};
}

// Describes the sum of the values that the probe of `instruction` has measured.
inline format::Meaning probe_value_of(const Context& context, Address instruction) {
  return {instruction, 0, context.id, context.id, format::Meaning::Kind::probe_value};
}

// Whether a return from `context` ends a function whose hook has it go to the dispatcher.
inline bool returns_to_dispatcher(const Context& context) {
  for (const Context* tail = &context;; tail = tail->parent) {
    if (tail->routine->hook != nullptr && tail->routine->hook->returns_to_dispatcher) return true;
    if (tail->origin != capture::Origin::jump) return false;
  }
}

// An open-addressing hash table of the links from one context. A small table for each context is
// likely to stay in the processor's cache. Old tables are kept for threads that still read them.
struct LinkTable {
  using Slot = std::atomic<Link*>;

  std::uint64_t mask;  // the slots follow this field in memory

  // Returns the link, or null, and the slot where it is or would go.
  [[nodiscard]] std::pair<Link*, Slot*> search(Address from, Address target) const {
    auto* slots = pointer_to<Slot>(word(this + 1));
    for (std::uint64_t i = hash_of(from, target);; ++i) {
      Link* link = slots[i & mask].load(std::memory_order_acquire);
      if (link == nullptr || (link->from == from && link->target == target))
        return {link, &slots[i & mask]};
    }
  }
};

class Links {
 public:
  Links(Arena& arena, Threads& threads) : arena_(arena), threads_(threads) {}

  [[nodiscard]] static Link* find(const Context* source, Address from, Address target) {
    if (const LinkTable* table = source->table.load(std::memory_order_acquire))
      return table->search(from, target).first;
    Link* link = source->outgoing.load(std::memory_order_acquire);
    while (link != nullptr && (link->from != from || link->target != target))
      link = link->next_outgoing;
    return link;
  }
  // Returns the link that a move would take, or null if there is none yet.
  [[nodiscard]] static Link* find(const Context* source, const Move& move, Address target) {
    if (move.kind != Move::Kind::ret) return find(source, move.from, target);
    Link* link = source->usual_return.load(std::memory_order_acquire);
    if (link != nullptr && link->target == target) return link;
    link = find(source, move.from, target);
    return link != nullptr ? link : find(source, Move::shared_return().from, target);
  }

  Link& add(Context& source, const Move& move, Address target, Context& context,
            capture::Arrival arrival, bool pushes_shadow_entry = false);
  // Makes the link visible to find(), in place of any older link for the same move.
  void publish(Link& link);
  // Looks for an older link of the same move as `retired` whose code is live, and makes find()
  // return that again. Returns whether there is one.
  static bool restore(Link& retired);
  // How much of the arena it takes to publish one more link from `source`.
  [[nodiscard]] static std::size_t bytes_to_publish(const Context& source);

 private:
  Arena& arena_;
  Threads& threads_;
};

}  // namespace eaves::engine
