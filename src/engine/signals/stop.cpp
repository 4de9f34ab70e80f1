#include "engine/signals/stop.hpp"

#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

using format::Meaning;

std::int64_t& correction(Engine& engine, Thread& thread, const Context& where, Address instruction,
                         Meaning::Kind kind) {
  Counter& counter = engine.corrections[{&where, instruction, kind}];
  if (counter == 0) {
    counter = engine.threads.new_counters(1);
    const bool is_amount = kind == Meaning::Kind::amount;
    const capture::ContextId context = where.id;
    engine.journal.add(
        format::TallyRecord{{is_amount ? instruction : 0, is_amount ? 0 : instruction, context,
                             context, kind, capture::Arrival::resume},
                            counter});
  }
  return thread.counter(counter);
}

void leave_network(Engine& engine, Thread& thread, const Site& site) {
  Counter& leak = site.fragment->leaks[site.node];
  if (leak == 0) {
    leak = engine.threads.new_counters(1);
    engine.journal.add(format::LeakRecord{site.fragment->network, site.node, leak});
  }
  ++thread.counter(leak);
}

// A string instruction is measured when it ends, and may be part done. So may a gather, but its
// mask then shows just what is left.
std::int64_t amount_to_add(const Thread& thread, const x86::Gauge& gauge) {
  if (gauge.kind != x86::Gauge::Kind::repeats) return -thread.vectors.measure(gauge);
  const std::uint64_t done = thread.repeats_before - thread.regs[rcx];
  return static_cast<std::int64_t>(gauge.lane_bytes == 4 ? static_cast<std::uint32_t>(done) : done);
}

}  // namespace

void take_back_run(Engine& engine, Thread& thread) {
  --correction(engine, thread, *thread.context, thread.target, Meaning::Kind::transfer);
  thread.move = Move::after_stop();
}

void count_entry(Engine& engine, Thread& thread, const Context& context) {
  ++correction(engine, thread, context, capture::Amount::region_entries, Meaning::Kind::amount);
}

void settle(Engine& engine, Thread& thread) {
  take_back_run(engine, thread);
  const Site* site = std::exchange(thread.stop_site, nullptr);
  if (site == nullptr) return;
  if (site->fragment->context != nullptr) leave_network(engine, thread, *site);
  for (const Fragment::Prepaid& prepaid : site->fragment->prepaid)
    if (prepaid.code.holds(thread.stop_code))
      correction(engine, thread, *thread.context, prepaid.instruction, Meaning::Kind::amount) +=
          amount_to_add(thread, prepaid.gauge);
}

}  // namespace eaves::engine
