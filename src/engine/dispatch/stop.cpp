#include "engine/dispatch/stop.hpp"

#include <bit>

#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

using format::Meaning;

std::int64_t& correction(Engine& engine, Thread& thread, const Meaning& meaning) {
  Counter& counter = engine.corrections[{meaning.context, meaning.from, meaning.to, meaning.kind}];
  if (counter == 0) counter = engine.threads.new_tally(meaning);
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

// A string instruction is measured when it ends, so the part that has run is added. A mask is
// measured beforehand and now shows the lanes that have not run, so those are subtracted.
std::int64_t value_to_add(const Thread& thread, const x86::ValueProbe& probe) {
  if (probe.kind != x86::ValueProbe::Kind::repeats) return -thread.vectors.measure(probe);
  const std::uint64_t done = thread.repeats_before - thread.regs[rcx];
  return static_cast<std::int64_t>(probe.lane_bytes == 4 ? static_cast<std::uint32_t>(done) : done);
}

std::int64_t active_lanes(const Thread& thread, const Fragment::Deferred& mask) {
  if (!mask.slot) return thread.vectors.measure(mask.probe);
  return std::popcount(thread.saved_masks[*mask.slot] << (64 - mask.probe.lanes));
}

}  // namespace

void take_back_block(Engine& engine, Thread& thread) {
  const capture::ContextId context = thread.context->id;
  --correction(
      engine, thread,
      {0, thread.target, context, context, Meaning::Kind::transfer, capture::Arrival::resume});
  thread.move = Move::after_stop();
}

void leave_by_no_edge(Engine& engine, Thread& thread) {
  if (thread.move.kind == Move::Kind::jump)
    ++correction(engine, thread, no_edge(*thread.context, thread.move.from));
}

void count_entry(Engine& engine, Thread& thread, const Context& context) {
  ++correction(engine, thread, probe_value_of(context, capture::ProbeValue::region_entries));
}

void move_call(Engine& engine, Thread& thread, const Context& from, const Context& to) {
  --correction(engine, thread, probe_value_of(from, capture::ProbeValue::moved_calls));
  ++correction(engine, thread, probe_value_of(to, capture::ProbeValue::moved_calls));
}

void settle(Engine& engine, Thread& thread) {
  take_back_block(engine, thread);
  const Site* site = std::exchange(thread.stop_site, nullptr);
  if (site == nullptr) return;
  if (site->fragment->context != nullptr) leave_network(engine, thread, *site);
  for (const Fragment::EarlyProbe& early : site->fragment->early_probes)
    if (early.code.holds(thread.stop_code))
      correction(engine, thread, probe_value_of(*thread.context, early.instruction)) +=
          value_to_add(thread, early.probe);
  for (const Fragment::Deferred& deferred : site->fragment->deferred)
    if (deferred.code.holds(thread.stop_code))
      correction(engine, thread, probe_value_of(*thread.context, deferred.instruction)) +=
          active_lanes(thread, deferred);
}

}  // namespace eaves::engine
