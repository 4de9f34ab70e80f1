#include "engine/clients/regions/zones.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/clients/regions/markers.hpp"
#include "engine/dispatch/cold_paths.hpp"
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

// Removes one region from a nest. Those begun inside it stay open, so regions may overlap.
std::string without(const std::string& name, std::string nest) {
  const std::size_t place = place_of(name, nest);
  return place == nowhere ? nest : nest.erase(place, name.size() + 1);
}

}  // namespace

const Zones::Zone& Zones::zone_of(const Context& context) {
  static const Zone first;
  return context.zone != nullptr ? static_cast<const Zone&>(*context.zone) : first;
}

const Zones::Zone* Zones::label(std::uint16_t nest, bool paused) {
  if (nest == 0 && !paused) return nullptr;
  return &zones_.try_emplace({nest, paused}, Zone{{paused, nests_[nest]}, nest}).first->second;
}

const Hook* Zones::find_hook(std::string_view symbol) { return find_marker_hook(symbol); }

void Zones::program_loading(const ElfImage& program, std::vector<std::string>& environment) {
  offer_itt(engine_.settings, program, environment);
}

bool Zones::knows_tag(std::uint32_t tag) { return is_marker_tag(tag); }

bool Zones::take_request(Thread& thread, const SystemCall* call) {
  return call != nullptr ? read_written_mark(thread, *call) : read_mark(thread);
}

bool Zones::is_out_of_date(const Thread& thread) const {
  const ThreadState& state = *state_of<ThreadState>(thread);
  return state.marker || state.endings_seen != endings_ || thread.context->is_paused() != paused_;
}

void Zones::dispatcher_leaving(Thread& thread) {
  if (is_out_of_date(thread)) thread.attention = true;
}

void Zones::thread_stopped(Thread& thread) {
  if (!is_out_of_date(thread)) return;
  std::unique_lock locked(engine_.lock);
  ThreadState& state = threads_[&thread];
  for (const std::string& name : std::exchange(state.ended, {})) leave_region(thread, name);
  if (thread.context->is_paused() != paused_) move(thread, std::identity{});
  const bool concerns_others = state.marker && apply(thread, *state.marker);
  if (thread.context->is_paused() != paused_) move(thread, std::identity{});
  state.marker.reset();
  state.endings_seen = endings_;
  locked.unlock();

  // A thread that is at a safe point is not halted, but catches up in dispatcher_leaving().
  if (!concerns_others || thread.process->threads == 1) return;
  engine_.threads.halt_others(thread, Threads::Scope::own_process);
  engine_.threads.release(thread);
}

bool Zones::apply(Thread& thread, const Marker& marker) {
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
    warn(
        "The program resumed measuring before it had paused. To leave out what came first, add "
        "--start-paused.");
  return paused_.exchange(paused) != paused;
}

void Zones::begin(Thread& thread, const std::string& name) {
  std::string nest = zone_of(*thread.context).regions;
  if (const std::size_t place = place_of(name, nest); place != nowhere) {
    ++threads_[&thread].repeats[name];
    keep_path(engine_, thread, thread.regs[rsp]);
    nest.resize(place + name.size() + 1);
    const Zone* zone = label(number_of(nest), thread.context->is_paused());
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
  auto& repeats = threads_[&thread].repeats;
  if (const auto repeated = repeats.find(name); repeated != repeats.end()) {
    if (--repeated->second == 0) repeats.erase(repeated);
    return false;
  }
  const std::string nest = zone_of(*thread.context).regions;
  if (place_of(name, nest) == nowhere) {
    if (!is_full_)
      warn(
          fmt::format("A thread ended region '{}' without being in it; that had no effect.", name));
    return false;
  }
  move_to(thread, without(name, nest));

  bool concerns_others = false;
  for (auto& [other, state] : threads_) {
    if (state.inherited_from != &thread || place_of(name, state.inherited) == nowhere) continue;
    state.inherited = without(name, state.inherited);
    state.ended.push_back(name);
    concerns_others = true;
  }
  if (concerns_others) ++endings_;
  return concerns_others;
}

void Zones::leave_region(Thread& thread, const std::string& name) {
  move(thread, [&](std::uint16_t nest) { return number_of(without(name, nests_[nest])); });
}

// Other nests stay, since an OpenMP worker's own frames may be in other regions than its body.
void Zones::move_to(Thread& thread, const std::string& nest) {
  const std::uint16_t from = zone_of(*thread.context).nest;
  const std::uint16_t to = number_of(nest);
  move(thread, [&](std::uint16_t own) { return own == from ? to : own; });
}

template <typename Change>
void Zones::move(Thread& thread, Change nest_for) {
  const auto twin_of = [&](Context& context) {
    Context& twin = engine_.contexts.twin(context, label(nest_for(zone_of(context).nest), paused_));
    // The thread's pending shadow-stack entries will now be popped by returns on the twin's path.
    Context* copy = &twin;
    for (const Context* model = &context; model != nullptr && copy != nullptr;
         model = model->parent, copy = copy->parent)
      if (model->may_pop_shadow_entry) expect_shadow_entries(*copy);
    return &twin;
  };
  keep_path(engine_, thread, thread.regs[rsp]);
  thread.context = twin_of(*thread.context);
  for (ShadowEntry* shadow_top = thread.shadow_top; shadow_top->context != nullptr; ++shadow_top)
    *shadow_top = {shadow_top->slot, twin_of(*shadow_top->context)};
  if (!thread.events.is_wanted()) return;
  thread.events.make_room(1);
  const bool is_in_region = zone_of(*thread.context).nest != 0;
  thread.events.change_regions(is_in_region ? thread.context->id : capture::ContextId{},
                               now_ticks());
}

// Ending an outer region first also makes new nests. If numbers run out, work goes to no region.
std::uint16_t Zones::number_of(const std::string& nest) {
  if (const auto known = numbers_.find(nest); known != numbers_.end()) return known->second;
  if (nests_.size() > UINT16_MAX) return 0;
  nests_.push_back(nest);
  return numbers_[nest] = static_cast<std::uint16_t>(nests_.size() - 1);
}

void Zones::warn(const std::string& sentence) {
  constexpr std::size_t most = 5;
  if (warnings_.size() < most && warnings_.insert(sentence).second) engine_.journal.note(sentence);
}

void Zones::thread_starting(Thread& thread, const Thread* parent) {
  ThreadState& state = *(state_of<ThreadState>(thread) = &threads_[&thread]);
  if (parent == nullptr) {
    const capture::Zone& zone = engine_.settings.zone;
    paused_ = has_paused_ = zone.paused;
    state.inherited = zone.regions;
    thread.context =
        &engine_.contexts.twin(*thread.context, label(number_of(zone.regions), zone.paused));
    return;
  }
  const ThreadState& above = threads_[parent];
  const std::string& nest = zone_of(*parent->context).regions;
  const bool passes_on = above.inherited_from != nullptr && above.inherited == nest;
  state = {passes_on ? above.inherited_from : parent, nest, above.ended, above.endings_seen};
}

void Zones::forked(Thread& survivor) {
  std::erase_if(threads_, [&](const auto& entry) { return entry.first != &survivor; });
  threads_[&survivor].inherited = zone_of(*survivor.context).regions;
}

void Zones::executing(const Thread& thread, capture::Executable& /*program*/,
                      capture::Settings& settings) {
  settings.zone = static_cast<const capture::Zone&>(zone_of(*thread.context));
}

void Zones::thread_ending(Thread& thread) {
  if (zone_of(*thread.context).nest == 0) return;
  const Locked locked(engine_.lock);
  const std::string name = zone_of(*thread.context).names().back();
  const ThreadState& state = threads_[&thread];
  if (place_of(name, state.inherited) == nowhere && state.ended.empty())
    warn(fmt::format("Region '{}' was never ended, so it lasts to the end of its thread.", name));
}

}  // namespace eaves::engine
