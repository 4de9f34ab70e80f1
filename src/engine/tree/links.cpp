#include "engine/tree/links.hpp"
#include "engine/code/routine.hpp"

#include <bit>
#include <utility>

namespace eaves::engine {

namespace {

// Nearly every link is a context's entry or its usual return, and is counted in a fixed slot of
// that context. Returns 0 for any other link.
Counter fixed_counter(const Link& link) {
  using capture::Arrival;
  using capture::Origin;
  if (link.from == Move::usual_return().from) return link.source->counter(format::return_slot);
  const Context& context = *link.context;
  const Arrival usual = context.origin == Origin::call ? Arrival::call : Arrival::jump;
  const bool is_entry = context.incoming == nullptr && context.parent == link.source &&
                        context.site != 0 && context.site == link.from &&
                        link.target == context.routine->entry && link.arrival == usual;
  return is_entry ? context.counter(format::entry_slot) : 0;
}

// Returns the size of the new table that a context needs for its next link, or 0 if it needs none.
std::size_t slots_for(std::uint32_t links) {
  constexpr std::uint32_t longest_list = 4;
  return links >= longest_list && std::has_single_bit(links) ? std::size_t{4} * links : 0;
}

}  // namespace

format::Meaning meaning_of(const Link& link) {
  const Address from = Move::is_instruction(link.from) ? link.from : 0;
  return {
      from,        link.target, link.context->id, link.source->id, format::Meaning::Kind::transfer,
      link.arrival};
}

[[gnu::flatten]] Link& Links::add(Context& source, const Move& move, Address target,
                                  Context& context, capture::Arrival arrival,
                                  bool pushes_shadow_entry) {
  Link& link = arena_.add<Link>(&source, move.from, target, &context, Counter{0}, arrival,
                                pushes_shadow_entry, false, move.direct, move.length);
  link.counter = pushes_shadow_entry ? 0 : fixed_counter(link);
  if (link.counter == 0) link.counter = threads_.new_tally(meaning_of(link));
  if (pushes_shadow_entry) threads_.new_counters(1);  // see cached_return_of()
  link.next_incoming = std::exchange(context.incoming, &link);
  return link;
}

[[gnu::flatten]] void Links::publish(Link& link) {
  Context& source = *link.source;
  if (link.from == Move::usual_return().from)
    return source.usual_return.store(&link, std::memory_order_release);
  link.next_outgoing = source.outgoing.load(std::memory_order_relaxed);
  source.outgoing.store(&link, std::memory_order_release);
  if (const std::size_t slots = slots_for(source.outgoing_count++)) {
    auto* table = new (arena_.zeros<std::uint64_t>(slots + 1)) LinkTable{slots - 1};
    for (Link* each = &link; each != nullptr; each = each->next_outgoing)
      if (const auto [newer, slot] = table->search(each->from, each->target); newer == nullptr)
        slot->store(each, std::memory_order_relaxed);
    source.table.store(table, std::memory_order_release);
  } else if (const LinkTable* table = source.table.load(std::memory_order_relaxed)) {
    table->search(link.from, link.target).second->store(&link, std::memory_order_release);
  }
}

bool Links::restore(Link& retired) {
  Context& source = *retired.source;
  for (Link* before = source.outgoing; before != nullptr; before = before->next_outgoing) {
    Link* link = before->next_outgoing;
    if (link == nullptr || link->from != retired.from || link->target != retired.target ||
        link->is_replaced || link->context->routine->retired)
      continue;
    // A thread that is searching the list meanwhile may miss a link, and then takes the lock.
    before->next_outgoing = link->next_outgoing;
    link->next_outgoing = source.outgoing;
    source.outgoing.store(link, std::memory_order_release);
    if (const LinkTable* table = source.table.load(std::memory_order_relaxed))
      table->search(link->from, link->target).second->store(link, std::memory_order_release);
    return true;
  }
  return false;
}

[[gnu::flatten]] std::size_t Links::bytes_to_publish(const Context& source) {
  return sizeof(LinkTable) + slots_for(source.outgoing_count) * sizeof(LinkTable::Slot);
}

}  // namespace eaves::engine
