// A link remembers where one move from one context leads, and counts it. Links are looked up
// without the engine's lock, and changed with it.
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
  // A jump by which optimised code takes the link without the gate, if it leads to optimised code.
  struct Shortcut {
    PatchSite jump;
    Address stub;  // for when it does not
  };

  Context* source;
  Address from;
  Address target;

  Context* context;
  Counter counter;
  capture::Arrival arrival;
  bool pushes_shadow_entry;               // the return will not lead to the parent of `context`
  std::atomic<const std::uint8_t*> code;  // null until it is known, and again when it is gone
  // How often optimised code has counted it, and then come by the gate. Threads race on this.
  std::uint64_t prepaid;

  const Hook* hook;
  Link* next_incoming;
  Link* next_outgoing;
  std::forward_list<Shortcut> shortcuts;

  [[nodiscard]] bool redirects() const { return hook != nullptr && hook->redirects; }
  [[nodiscard]] bool follows_stop() const { return from == Move::after_stop().from; }
  // Whether counting it is all that there is to do.
  [[nodiscard]] bool is_plain() const { return !pushes_shadow_entry && hook == nullptr; }
};

// What the counts of a link, or of the code that stands in for it, mean.
format::Meaning meaning_of(const Link& link);

// For control that has left the instruction `from` by none of its edges (format::ImpliedRecord).
inline format::Meaning no_edge(const Context& context, Address from) {
  return {
      from, 0, context.id, context.id, format::Meaning::Kind::transfer, capture::Arrival::branch};
}

// Whether a return from `context` ends a function whose hook has it go to the dispatcher.
inline bool returns_to_dispatcher(const Context& context) {
  for (const Context* tail = &context;; tail = tail->parent) {
    if (tail->routine->hook != nullptr && tail->routine->hook->returns_to_dispatcher) return true;
    if (tail->origin != capture::Origin::jump) return false;
  }
}

// The links of one context, by hash. Each has a table of its own, which is then likely to be in the
// processor's cache while the context runs. Old ones stay, for threads that are reading them.
struct LinkTable {
  using Slot = std::atomic<Link*>;

  std::uint64_t mask;  // the slots follow

  // Where the link is, or would go.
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
  Links(Arena& arena, Journal& journal, Threads& threads)
      : arena_(arena), journal_(journal), threads_(threads) {}

  [[nodiscard]] static Link* find(const Context* source, Address from, Address target) {
    if (const LinkTable* table = source->table.load(std::memory_order_acquire))
      return table->search(from, target).first;
    Link* link = source->outgoing.load(std::memory_order_acquire);
    while (link != nullptr && (link->from != from || link->target != target))
      link = link->next_outgoing;
    return link;
  }
  // The link that a move would take.
  [[nodiscard]] static Link* find(const Context* source, const Move& move, Address target) {
    if (move.kind != Move::Kind::ret) return find(source, move.from, target);
    Link* link = source->usual_return.load(std::memory_order_acquire);
    if (link != nullptr && link->target == target) return link;
    link = find(source, move.from, target);
    return link != nullptr ? link : find(source, Move::shared_return().from, target);
  }

  Link& add(Context& source, const Move& move, Address target, Context& context,
            capture::Arrival arrival);
  // Lets others find it, in place of any older link for the same move.
  void publish(Link& link);
  // How much of the arena it takes to publish one more link from `source`.
  [[nodiscard]] static std::size_t bytes_to_publish(const Context& source);

 private:
  Arena& arena_;
  Journal& journal_;
  Threads& threads_;
};

}  // namespace eaves::engine
