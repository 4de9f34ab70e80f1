#include "engine/clients/regions/zones.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/dispatch/navigate.hpp"
#include "engine/dispatch/stop.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

constexpr char separator = capture::Zone::separator;
constexpr std::size_t nowhere = std::string::npos;

std::size_t place_of(const std::string& name, const std::string& nest) {
  return (separator + nest).find(separator + name + separator);
}

// Regions that were begun inside it stay open, so regions may overlap as well as nest.
std::string without(const std::string& name, std::string nest) {
  const std::size_t place = place_of(name, nest);
  return place == nowhere ? nest : nest.erase(place, name.size() + 1);
}

}  // namespace

void Zones::post(Thread& thread, Marker marker) {
  standings_[&thread].marker = std::move(marker);
  thread.has_marker = true;
}

void Zones::catch_up(Thread& thread) {
  std::unique_lock locked(engine_.lock);
  Standing& standing = standings_[&thread];
  for (const std::string& name : std::exchange(standing.recalled, {})) give_back(thread, name);
  if (thread.context->zone.paused != paused_) move(thread, std::identity{});
  const bool concerns_others = standing.marker && obey(thread, *standing.marker);
  if (thread.context->zone.paused != paused_) move(thread, std::identity{});
  standing.marker.reset();
  thread.has_marker = false;
  thread.recalls_seen = recalls_;
  locked.unlock();

  // A thread that is at rest finds out by itself, on its way back to the program.
  if (!concerns_others || thread.process->threads == 1) return;
  engine_.threads.halt_others(thread, Threads::Scope::own_process);
  engine_.threads.release(thread);
}

bool Zones::obey(Thread& thread, const Marker& marker) {
  switch (marker.kind) {
    case Marker::Kind::pause: return set_paused(true);
    case Marker::Kind::resume: return set_paused(false);
    case Marker::Kind::end: return end(thread, marker.name);
    case Marker::Kind::begin: begin(thread, marker.name);
  }
  return false;
}

bool Zones::set_paused(bool paused) {
  has_paused_ |= paused;
  if (!has_paused_)
    complain(
        "The program resumed measuring before it had paused. To leave out what came first, add "
        "--start-paused.");
  return paused_.exchange(paused) != paused;
}

void Zones::begin(Thread& thread, const std::string& name) {
  std::string nest = nests_[thread.context->zone.nest];
  if (const std::size_t place = place_of(name, nest); place != nowhere) {
    ++standings_[&thread].repeats[name];
    nest.resize(place + name.size() + 1);
    const Zone zone{number_of(nest), thread.context->zone.paused};
    return count_entry(engine_, thread, engine_.contexts.twin(*thread.context, zone));
  }
  nest += name + separator;
  if (nests_.size() > max_nests && !numbers_.contains(nest)) {
    if (!std::exchange(is_full_, true))
      engine_.journal.note(fmt::format(
          "The program has more than {} regions. From '{}' on, new ones have no rows of their own.",
          max_nests, name));
    return;
  }
  move_to(thread, nest);
  count_entry(engine_, thread, *thread.context);
}

bool Zones::end(Thread& thread, const std::string& name) {
  auto& repeats = standings_[&thread].repeats;
  if (const auto repeated = repeats.find(name); repeated != repeats.end()) {
    if (--repeated->second == 0) repeats.erase(repeated);
    return false;
  }
  const std::string nest = nests_[thread.context->zone.nest];
  if (place_of(name, nest) == nowhere) {
    if (!is_full_)
      complain(
          fmt::format("A thread ended region '{}' without being in it; that had no effect.", name));
    return false;
  }
  move_to(thread, without(name, nest));

  bool recalls = false;
  for (auto& [other, standing] : standings_) {
    if (standing.lender != &thread || place_of(name, standing.borrowed) == nowhere) continue;
    standing.borrowed = without(name, standing.borrowed);
    standing.recalled.push_back(name);
    recalls = true;
  }
  if (recalls) ++recalls_;
  return recalls;
}

void Zones::give_back(Thread& thread, const std::string& name) {
  move(thread, [&](std::uint16_t nest) { return number_of(without(name, nests_[nest])); });
}

// An OpenMP worker's own frames, beneath the body that it runs, may be in other regions than that.
void Zones::move_to(Thread& thread, const std::string& nest) {
  const std::uint16_t from = thread.context->zone.nest;
  const std::uint16_t to = number_of(nest);
  move(thread, [&](std::uint16_t own) { return own == from ? to : own; });
}

template <typename Change>
void Zones::move(Thread& thread, Change nest_for) {
  const auto twin_of = [&](Context& context) {
    Context& twin = engine_.contexts.twin(context, {nest_for(context.zone.nest), paused_});
    // The shadow-stack entries that are under way will end in the twin's path.
    Context* copy = &twin;
    for (const Context* model = &context; model != nullptr && copy != nullptr;
         model = model->parent, copy = copy->parent)
      if (model->may_pop_shadow_entry) expect_shadow_entries(*copy);
    return &twin;
  };
  thread.context = twin_of(*thread.context);
  for (ShadowEntry* shadow_top = thread.shadow_top; shadow_top->context != nullptr; ++shadow_top)
    *shadow_top = {shadow_top->slot, twin_of(*shadow_top->context)};
}

// Ending an outer region first makes new nests too. Should those use up all numbers, work goes to
// no region.
std::uint16_t Zones::number_of(const std::string& nest) {
  if (const auto known = numbers_.find(nest); known != numbers_.end()) return known->second;
  if (nests_.size() > UINT16_MAX) return 0;
  nests_.push_back(nest);
  return numbers_[nest] = static_cast<std::uint16_t>(nests_.size() - 1);
}

void Zones::complain(const std::string& sentence) {
  constexpr std::size_t most = 5;
  if (complaints_.size() < most && complaints_.insert(sentence).second)
    engine_.journal.note(sentence);
}

Zone Zones::start(const Thread& thread) {
  const capture::Zone& zone = engine_.settings.zone;
  paused_ = has_paused_ = zone.paused;
  standings_[&thread].borrowed = zone.regions;
  return {number_of(zone.regions), zone.paused};
}

void Zones::inherit(Thread& child, const Thread& parent) {
  const Standing& above = standings_[&parent];
  const std::string& nest = nests_[parent.context->zone.nest];
  const bool passes_on = above.lender != nullptr && above.borrowed == nest;
  standings_[&child] = {passes_on ? above.lender : &parent, nest, above.recalled};
  child.recalls_seen = parent.recalls_seen;
}

void Zones::fork(const Thread& survivor) {
  std::erase_if(standings_, [&](const auto& entry) { return entry.first != &survivor; });
  standings_[&survivor].borrowed = nests_[survivor.context->zone.nest];
}

void Zones::finish(const Thread& thread) {
  if (thread.context->zone.nest == 0) return;
  const Locked locked(engine_.lock);
  const std::string name = describe(thread.context->zone).names().back();
  const Standing& standing = standings_[&thread];
  if (place_of(name, standing.borrowed) == nowhere && standing.recalled.empty())
    complain(
        fmt::format("Region '{}' was never ended, so it lasts to the end of its thread.", name));
}

}  // namespace eaves::engine
