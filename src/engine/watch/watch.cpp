#include "engine/watch/watch.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/watch/stack_frames.hpp"
#include "engine/watch/thread_storage.hpp"

namespace eaves::engine {
namespace {

bool is_in_program(const Context& context) {
  const Module* module = context.routine->module;
  return module != nullptr && module->id().index == 0;
}

}  // namespace

Watch::Watch(Engine& engine)
    : engine_(engine),
      settings_(engine.settings.watching),
      geometry_(memory::parse_geometry(settings_.caches)),
      stretches_(engine.routines, engine.journal) {
  for (const char* text = settings_.cache_of_cpu.c_str(); *text != '\0';) {
    char* rest = nullptr;
    cache_of_cpu_.push_back(static_cast<std::uint32_t>(std::strtoul(text, &rest, 10)));
    text = *rest == ',' ? rest + 1 : "";
  }
  if (settings_.heap_variables) heap_.emplace();
  engine.journal.add(format::WatchRecord{settings_.exact}, std::span(settings_.caches));
}

void Watch::add_watcher(Thread& thread) {
  thread.watcher = new Watcher{{thread, stretches_, engine_.journal, geometry_}, Bursts(rally_)};
  watchers_.emplace_back(thread.watcher);
  analysts_.push_back(&thread.watcher->analyst);
}

void Watch::start(Thread& thread) {
  const Locked locked(engine_.lock);
  if (thread.watcher == nullptr) add_watcher(thread);
  thread.watcher->bursts.restart();
  thread.watcher->request = {};
  thread.watcher->is_watching = false;
}

void Watch::fork(Thread& survivor) {
  const Request request = survivor.watcher->request;
  survivor.watcher = nullptr;
  watchers_.clear();
  analysts_.clear();
  rally_ = 0;
  add_watcher(survivor);
  survivor.watcher->request = request;
}

Watch::Departure Watch::depart(Thread& thread) {
  const Departure departure{engine_.cache.exit(thread.exit), thread.context,
                            thread.trail_cursor >= 0};
  Watcher& watcher = *thread.watcher;
  if (!watcher.is_watching) return departure;
  watcher.analyst.analyse([this, &thread](const Stretch& stretch, Address stack_pointer) {
    sight(thread, stretch, stack_pointer);
  });
  if (settings_.exact) return departure;

  thread.times.book_own(watcher.bursts.take_spent_ns());
  if (!watcher.bursts.goes_on(watcher.analyst.caches(), watcher.analyst.words_in_burst(),
                              watcher.translations)) {
    watcher.bursts.end();
    watcher.is_watching = false;
  }
  return departure;
}

void Watch::steer(Thread& thread, const Departure& departure) {
  const Exit& exit = departure.exit;
  Watcher& watcher = *thread.watcher;
  const bool is_answered = watcher.request.is_answered(thread);
  const bool turns = exit.kind == Exit::Kind::warm ||
                     (exit.kind == Exit::Kind::edge && exit.target <= exit.move.from);
  // After a `page` exit the thread goes on in the middle of a run.
  if (exit.kind == Exit::Kind::page ||
      !(watcher.is_watching || watcher.has_burst_due || settings_.exact || is_answered || turns))
    return;

  const Locked locked(engine_.lock);
  if (is_answered) heap_->answer(thread, std::exchange(watcher.request, {}));
  if (!watcher.is_watching) {
    if (settings_.exact) {
      begin_watching(thread);
    } else if (watcher.has_burst_due) {
      watcher.has_burst_due = false;
      if (const auto kind = watcher.bursts.due()) begin_burst(thread, *kind);
    }
    if (!watcher.is_watching && turns) consider_glance(thread, exit);
  }
  if (watcher.is_watching) enter_watched_code(thread, departure);
}

// A program that ends before its first tick is seen this way alone. Its own loops get a glance at
// their second turn, and those of libraries once they are warm.
void Watch::consider_glance(Thread& thread, const Exit& exit) {
  const bool is_free = is_in_program(*thread.context) && free_glances_ != 0;
  const std::pair<const Context*, Address> loop{thread.context, thread.target};
  if ((!is_free && exit.kind != Exit::Kind::warm) || glanced_.contains(loop)) return;
  if (!is_free && !thread.watcher->bursts.can_afford(Bursts::Kind::glance)) return;
  if (is_free) --free_glances_;
  glanced_.insert(loop);
  begin_burst(thread, Bursts::Kind::glance);
}

void Watch::begin_burst(Thread& thread, Bursts::Kind kind) {
  Watcher& watcher = *thread.watcher;
  watcher.is_watching = true;  // first, so that no tick books what the burst will
  watcher.translations = 0;
  if (watcher.bursts.begin(kind, watcher.analyst.caches()))
    for (const auto& [index, cache] : last_levels_) cache->begin_burst();
  begin_watching(thread);
}

void Watch::begin_watching(Thread& thread) {
  Watcher& watcher = *thread.watcher;
  watcher.is_watching = true;
  watcher.analyst.begin_burst();
  share_last_level(thread);
  if (settings_.stack_variables) find_frames(thread, stretches_, watcher.analyst);
}

void Watch::share_last_level(Thread& thread) {
  if (geometry_.size() == 1) return;
  unsigned cpu = 0;
  system_call(SYS_getcpu, &cpu, nullptr, nullptr);
  auto& cache = last_levels_[cpu < cache_of_cpu_.size() ? cache_of_cpu_[cpu]
                                                        : thread.number / geometry_.back().cores];
  if (!cache) cache = memory::Hierarchy::make_level(geometry_, geometry_.size() - 1);
  thread.watcher->analyst.caches().share(cache);
}

void Watch::enter_watched_code(Thread& thread, const Departure& departure) {
  Watcher& watcher = *thread.watcher;
  if (thread.move.kind == Move::Kind::handover && settings_.stack_variables)
    find_frames(thread, stretches_, watcher.analyst);

  const std::uint64_t before = code_.translations();
  constexpr std::int64_t warm_after = 8;
  // Only so much code is spared sharing. Bursts keep out of cold code by themselves.
  constexpr std::uint64_t translations_for_all = 50'000;
  std::uint64_t& made = is_in_program(*thread.context) ? made_for_program_ : made_for_libraries_;
  const bool is_large = settings_.exact && made >= translations_for_all;
  const bool is_cold = is_large && thread.counter(thread.taken) < warm_after;
  WatchedRun* run = is_cold ? code_.cold_run_at(*thread.context, thread.target)
                            : code_.run_at(*thread.context, thread.target);
  watcher.translations += code_.translations() - before;
  made += code_.translations() - before;
  // Shared code has not told where the frames of this context's callers are.
  if (is_large && !is_cold && code_.translations() != before && settings_.stack_variables &&
      std::exchange(watcher.framed, thread.context) != thread.context)
    find_frames(thread, stretches_, watcher.analyst);
  watcher.is_astray = run == nullptr;
  if (run == nullptr) return;
  thread.code = run->code;

  const Exit& exit = departure.exit;
  if (exit.kind != Exit::Kind::watched || departure.was_full || thread.move.from != exit.move.from)
    return;
  const Link* link = Links::find(departure.context, exit.move, thread.target);
  if (link != nullptr && link->context == thread.context) code_.chain(exit.slot, *link, *run);
}

void Watch::sight(Thread& thread, const Stretch& stretch, Address stack_pointer) {
  if (std::ranges::all_of(stretch.points, &Point::is_plumbing)) return;
  const Analyst& analyst = thread.watcher->analyst;
  const Locked locked(engine_.lock);
  for (const Point& point : stretch.points) {
    if (point.is_plumbing) continue;
    auto& cell = analyst.at<capture::PointCell>(point.cell);
    const Address address = cell.strides.last();
    std::optional<capture::Sighting> sighting = heap_ ? heap_->sight(address) : std::nullopt;
    if (!sighting && settings_.stack_variables)
      sighting = sight_frame(address, {stretch.context, point.instruction, stack_pointer},
                             stretches_, analyst, analysts_);
    std::shift_right(cell.sightings.begin(), cell.sightings.end(), 1);
    cell.sightings.front() = sighting.value_or(
        capture::Sighting{.address = address, .kind = capture::Sighting::Kind::elsewhere});
    cell.sightings.front().storage = thread_storage_below(thread, address);
  }
}

Watch::Tick Watch::tick(Thread& thread) const {
  Watcher& watcher = *thread.watcher;
  if (watcher.is_watching) {
    // A burst books its own time, to the nanosecond.
    if (settings_.exact) thread.times.sample_own();
    return {.is_sample = false, .wants_thread = watcher.is_astray};
  }
  watcher.has_burst_due = watcher.bursts.due().has_value();
  return {.is_sample = true, .wants_thread = watcher.has_burst_due};
}

}  // namespace eaves::engine
