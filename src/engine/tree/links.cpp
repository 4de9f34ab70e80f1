#include "engine/tree/links.hpp"

#include <utility>

namespace eaves::engine {

format::Meaning meaning_of(const Link& link) {
  const Address from = link.from > Move::beginning().from ? link.from : 0;
  return {
      from,        link.target, link.context->id, link.source->id, format::Meaning::Kind::transfer,
      link.arrival};
}

Links::Links(Journal& journal, Threads& threads) : journal_(journal), threads_(threads) { grow(); }

Link& Links::add(Context& source, const Move& move, Address target, Context& context,
                 capture::Arrival arrival) {
  if (links_.size() > table_.load()->mask / 2) grow();
  Link& link = links_.add(&source, move.from, target, &context, threads_.new_counters(1), arrival);
  journal_.add(format::TallyRecord{meaning_of(link), link.counter});
  link.next_incoming = std::exchange(context.incoming, &link);
  link.next_outgoing = std::exchange(source.outgoing, &link);
  return link;
}

void Links::publish(Link& link) {
  search(*table_, link.source, link.from, link.target)
      .slot->store(&link, std::memory_order_release);
}

void Links::grow() {
  constexpr std::uint64_t first_size = 1 << 13;
  const std::uint64_t size = table_ == nullptr ? first_size : 4 * (table_.load()->mask + 1);
  const auto* larger = new Table{size - 1, new Slot[size]()};
  for (std::uint32_t i = 0; i < links_.size(); ++i) {  // later links replace earlier ones
    Link& link = links_[i];
    search(*larger, link.source, link.from, link.target)
        .slot->store(&link, std::memory_order_relaxed);
  }
  table_ = larger;
}

}  // namespace eaves::engine
