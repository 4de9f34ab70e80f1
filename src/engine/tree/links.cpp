#include "engine/tree/links.hpp"

#include <algorithm>
#include <utility>

namespace eaves::engine {

format::Meaning meaning_of(const Link& link) {
  const Address from = link.from > Move::usual_return().from ? link.from : 0;
  return {
      from,        link.target, link.context->id, link.source->id, format::Meaning::Kind::transfer,
      link.arrival};
}

Links::Links(Journal& journal, Threads& threads) : journal_(journal), threads_(threads) { grow(); }

Link& Links::add(Context& source, const Move& move, Address target, Context& context,
                 capture::Arrival arrival) {
  Link& link = links_.add(&source, move.from, target, &context, threads_.new_counters(1), arrival);
  journal_.add(format::TallyRecord{meaning_of(link), link.counter});
  link.next_incoming = std::exchange(context.incoming, &link);
  return link;
}

void Links::publish(Link& link) {
  Context& source = *link.source;
  if (link.from == Move::usual_return().from)
    return source.usual_return.store(&link, std::memory_order_release);
  const std::uint32_t count = source.outgoing_count.load() + 1;
  if (count == longest_list + 1)
    for (Link* older = source.outgoing; older != nullptr; older = older->next_outgoing)
      if (find(&source, older->from, older->target) == older) insert(*older);
  if (count > longest_list) insert(link);
  link.next_outgoing = source.outgoing;
  source.outgoing.store(&link, std::memory_order_release);
  source.outgoing_count.store(count, std::memory_order_release);
}

void Links::insert(Link& link) {
  if (++hashed_ > table_.load()->mask / 2) grow();
  search(*table_, link.source, link.from, link.target)
      .slot->store(&link, std::memory_order_release);
}

void Links::grow() {
  constexpr std::uint64_t first_size = 1 << 12;
  const Table* old = table_;
  const std::uint64_t old_size = old != nullptr ? old->mask + 1 : 0;
  const std::uint64_t size = std::max(first_size, 4 * old_size);
  const auto* larger = new Table{size - 1, new Slot[size]()};
  for (std::uint64_t i = 0; i < old_size; ++i)
    if (Link* link = old->slots[i])
      search(*larger, link->source, link->from, link->target)
          .slot->store(link, std::memory_order_relaxed);
  table_ = larger;
}

}  // namespace eaves::engine
