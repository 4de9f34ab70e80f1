#include "engine/clients/memory_tracing/memory_tracer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <functional>

#include "engine/clients/memory_tracing/thread_storage.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// The most that one thread's shadow memory takes. It holds about a sixth as many bytes of doubles.
constexpr Address light_shadow_bytes = 16 * mib;
constexpr Address burst_shadow_bytes = 96 * mib;
constexpr Address exact_shadow_bytes = 380 * mib;
static_assert(shadow_offset + exact_shadow_bytes <= recording_offset);

// This only brings a thread to the dispatcher as it enters a function that --loop has chosen.
constexpr Hook traced_function{};

// Whether the context or one of its ancestors passes the test.
bool is_beneath(const Context* context, auto test) {
  while (context != nullptr && !test(*context)) context = context->parent;
  return context != nullptr;
}

bool is_in_program(const Context& context) {
  const Module* module = context.routine->module;
  return module != nullptr && module->id().index == 0;
}

// Whether `ulimit -v` leaves room for tracing, and much more for the program.
bool has_address_space() {
  constexpr Address room = 256 * mib;
  const auto mapped = system_call(SYS_mmap, nullptr, room, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (!failed(mapped)) system_call(SYS_munmap, mapped, room);
  return !failed(mapped);
}

}  // namespace

MemoryTracer::MemoryTracer(Engine& engine)
    : engine_(engine),
      settings_(engine.settings.tracing),
      geometry_(memory::parse_geometry(settings_.caches)),
      traced_blocks_(engine.routines, engine.journal, settings_.exact) {
  for (const char* text = settings_.cache_of_cpu.c_str(); *text != '\0';) {
    char* rest = nullptr;
    cache_of_cpu_.push_back(static_cast<std::uint32_t>(std::strtoul(text, &rest, 10)));
    text = *rest == ',' ? rest + 1 : "";
  }
  if (settings_.heap_variables) heap_.emplace();
  engine.clients.want_warm_loops = true;
  engine.clients.want_handovers = settings_.exact;
  engine.journal.add(format::TracingRecord{settings_.exact}, std::span(settings_.caches));
}

ThreadTracer& MemoryTracer::add_tracer(Thread& thread) {
  auto* tracer =
      new ThreadTracer{Bursts(joint_burst_, settings_.is_light, settings_.finds_dependences)};
  tracers_.emplace_back(tracer);
  state_of<ThreadTracer>(thread) = tracer;
  if (!settings_.is_light) prepare_analyser(thread);
  return *tracer;
}

// Returns false if the thread cannot be traced. A plain run then goes on without.
bool MemoryTracer::prepare_analyser(Thread& thread) {
  std::optional<TraceAnalyser>& analyser = state_of<ThreadTracer>(thread)->analyser;
  if (analyser) return true;
  if (settings_.is_light && (!thread.process->owns_journal || !has_address_space())) return false;
  analysers_.push_back(
      &analyser.emplace(thread, traced_blocks_, engine_.journal, geometry_,
                        std::bind_front(&MemoryTracer::locate, this, std::ref(thread))));
  if (analysers_.size() > 1 && !shared_lines_) shared_lines_ = std::make_unique<PublishedLines>();
  traced_threads_ = analysers_.size();
  return true;
}

const Hook* MemoryTracer::find_hook(std::string_view symbol) {
  if (std::ranges::count(traced_symbols_, symbol) != 0) return &traced_function;
  return heap_ ? find_heap_hook(symbol) : nullptr;
}

void MemoryTracer::code_discarded(const Routine* routine) {
  routine != nullptr ? code_.retire(*routine) : code_.discard();
}

void MemoryTracer::thread_starting(Thread& thread, const Thread* parent) {
  ThreadTracer* const reused = state_of<ThreadTracer>(thread);
  ThreadTracer& tracer = reused != nullptr ? *reused : add_tracer(thread);
  tracer.bursts.restart();
  tracer.allocation = {};
  tracer.last_exit = {};
  tracer.is_tracing = false;
  tracer.is_worker = parent != nullptr && parent->context->is_in_synchronisation();
}

void MemoryTracer::thread_ending(Thread& thread) {
  if (settings_.exact) state_of<ThreadTracer>(thread)->analyser->catch_up();
}

void MemoryTracer::process_ending(Thread& thread) {
  if (!settings_.exact) return;
  // A vfork child shares these with its parent, whose threads go on running.
  if (!thread.process->owns_journal) return thread_ending(thread);
  for (const auto& tracer : tracers_) {
    if (tracer->analyser->thread().process == thread.process) tracer->analyser->catch_up();
  }
}

void MemoryTracer::forked(Thread& survivor) {
  const Allocation allocation = state_of<ThreadTracer>(survivor)->allocation;
  state_of<ThreadTracer>(survivor) = nullptr;
  tracers_.clear();
  analysers_.clear();
  joint_burst_.end = 0;
  traced_threads_ = 0;
  add_tracer(survivor).allocation = allocation;
}

// Threads that sleep, such as an unused pool of a library, share no lines. A burst that waited for
// them to join it would be repeated in vain.
bool MemoryTracer::runs_beside_others(const ThreadTracer& tracer) const {
  constexpr std::uint32_t most_ticks_alone = 64;
  return traced_threads_ > 1 && tracer.ticks_alone < most_ticks_alone;
}

Passes MemoryTracer::passes_for(ThreadTracer& tracer) const {
  // Exact mode has no bursts, so all its threads search for shared lines in one stretch of 64.
  const auto is_time_to_search = [&] {
    return settings_.exact ? joint_trace_bytes_ / (traced_threads_ * mib) % 64 == 0
                           : tracer.bursts.searches_shared_lines();
  };
  const bool has_other_threads = runs_beside_others(tracer);
  return {.skims = tracer.bursts.skims(),
          .models_stalls = (settings_.exact && traced_symbols_.empty()) ||
                           tracer.bursts.kind() == Bursts::Kind::brief ||
                           tracer.bursts.kind() == Bursts::Kind::deep,
          .is_exact = settings_.exact,
          .has_huge_pages = has_huge_pages_,
          .has_other_threads = has_other_threads,
          .shared_lines = has_other_threads && is_time_to_search() ? shared_lines_.get() : nullptr,
          .hot_spots = settings_.is_light ? &tracer.hot_spots : nullptr};
}

void MemoryTracer::dispatcher_entered(Thread& thread) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  tracer.last_exit = {engine_.cache.exit(thread.exit), thread.context, thread.client_word >= 0};
  if (tracer.is_tracing) analyse(thread);
}

void MemoryTracer::analyse(Thread& thread) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  tracer.has_ticked = false;
  if (settings_.exact && traced_threads_ > 1)
    joint_trace_bytes_ += trace_buffer::bytes + thread.client_word;
  tracer.analyser->analyse(passes_for(tracer));
  if (settings_.exact) return;

  thread.times.add_own(tracer.bursts.take_spent_ns(tracer.analyser->words_in_burst()));
  if (tracer.must_end_burst ||
      !tracer.bursts.goes_on(tracer.analyser->caches(), tracer.analyser->words_in_burst(),
                             tracer.translations,
                             tracer.dependences && tracer.dependences->wants_more())) {
    tracer.bursts.end();
    tracer.is_tracing = false;
  }
}

void MemoryTracer::dispatcher_leaving(Thread& thread) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  const LastExit& last_exit = tracer.last_exit;
  const Exit& exit = last_exit.exit;
  const bool has_allocated = tracer.allocation.has_returned(thread);
  if (settings_.is_light && !has_allocated && exit.move.kind == Move::Kind::ret)
    unhook_idle_return(thread, last_exit.context, exit.move);
  const bool turns = exit.as<Exit::WarmLoop>() != nullptr ||
                     (exit.as<Exit::Edge>() != nullptr && exit.target <= exit.move.from);
  // After a MissingPage exit, the thread resumes in the middle of a basic block.
  if (exit.as<Exit::MissingPage>() != nullptr ||
      !(tracer.is_tracing || tracer.has_burst_due || settings_.exact || has_allocated || turns ||
        tracer.faults.is_pending()))
    return;

  const Locked locked(engine_.lock);
  if (has_allocated) {
    const Range block = heap_->add(thread, std::exchange(tracer.allocation, {}));
    if (tracer.is_tracing && tracer.dependences)
      tracer.analyser->add_event(TraceEvent::allocation, block);
  }
  if (tracer.faults.is_pending()) locate_fault(thread);
  if (!is_in_scope(thread)) {
    tracer.is_tracing = false;
    return;
  }
  if (!tracer.is_tracing) {
    if (settings_.exact) {
      begin_exact_tracing(thread);
    } else if (tracer.has_burst_due) {
      tracer.has_burst_due = false;
      if (const auto kind = tracer.bursts.due(tracer.need)) {
        const bool is_deep = *kind == Bursts::Kind::deep;
        if (*kind != Bursts::Kind::dependence &&
            (is_deep ? tracer.need.deep : tracer.need.brief) != HotSpots::Need::Priority::none)
          tracer.hot_spots.grant(is_deep);
        begin_burst(thread, *kind);
      }
    }
    if (!tracer.is_tracing && turns) consider_short_burst(thread, exit);
  }
  if (tracer.is_tracing) enter_traced_code(thread, last_exit);
}

// Exact mode leaves out what --loop has not chosen, and a worker's waiting for its next work.
bool MemoryTracer::is_in_scope(const Thread& thread) const {
  if (!traced_symbols_.empty())
    return is_beneath(thread.context,
                      [](const Context& each) { return each.routine->hook == &traced_function; });
  return !settings_.exact || !state_of<ThreadTracer>(thread)->is_worker ||
         is_beneath(thread.context,
                    [](const Context& each) { return capture::is_handed_over(each.origin); });
}

// Short bursts are all the tracing that a program gets if it ends before its first tick. Its own
// loops get one at their second iteration, and those of libraries once they are warm.
void MemoryTracer::consider_short_burst(Thread& thread, const Exit& exit) {
  const bool is_free = is_in_program(*thread.context) && free_short_bursts_ != 0 &&
                       !thread.context->routine->module->is_lineless();
  const std::pair<const Context*, Address> loop{thread.context, thread.target};
  if ((!is_free && exit.as<Exit::WarmLoop>() == nullptr) || sampled_loops_.contains(loop)) return;
  if (!is_free && !state_of<ThreadTracer>(thread)->bursts.can_afford(Bursts::Kind::short_burst))
    return;
  if (is_free) --free_short_bursts_;
  sampled_loops_.insert(loop);
  begin_burst(thread, Bursts::Kind::short_burst);
}

void MemoryTracer::begin_burst(Thread& thread, Bursts::Kind kind) {
  if (!prepare_analyser(thread)) return;
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  // This is set first, so that no tick samples time that the burst will record itself.
  tracer.is_tracing = true;
  tracer.must_end_burst = false;
  tracer.hot_spots.begin_burst();
  tracer.translations = 0;
  if (tracer.bursts.begin(kind, tracer.analyser->caches(), runs_beside_others(tracer)))
    for (const auto& [index, cache] : last_levels_) cache->begin_burst();
  watch_dependences(thread, kind == Bursts::Kind::short_burst || kind == Bursts::Kind::dependence);
  tracer.analyser->begin_burst();
  find_surroundings(thread);
}

void MemoryTracer::begin_exact_tracing(Thread& thread) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  tracer.is_tracing = true;
  watch_dependences(thread, true);
  tracer.analyser->add_event(TraceEvent::entry);
  if (!tracer.analyser->is_skipping() || tracer.last_searched != thread.context)
    find_surroundings(thread);
}

// Finds the last cache level of the CPU that the thread is on, and the frames of its callers.
void MemoryTracer::find_surroundings(Thread& thread) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  share_last_level(thread);
  tracer.last_searched = thread.context;
  if (settings_.stack_variables) find_frames(thread, traced_blocks_, *tracer.analyser);
}

void MemoryTracer::share_last_level(Thread& thread) {
  if (geometry_.size() == 1) return;
  unsigned cpu = 0;
  system_call(SYS_getcpu, &cpu, nullptr, nullptr);
  auto& cache = last_levels_[cpu < cache_of_cpu_.size() ? cache_of_cpu_[cpu]
                                                        : thread.number / geometry_.back().cores];
  if (!cache) cache = memory::Hierarchy::make_level(geometry_, geometry_.size() - 1);
  state_of<ThreadTracer>(thread)->analyser->caches().share(cache);
}

void MemoryTracer::enter_traced_code(Thread& thread, const LastExit& last_exit) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  if (thread.move.kind == Move::Kind::handover && settings_.stack_variables)
    find_frames(thread, traced_blocks_, *tracer.analyser);

  const std::uint64_t before = code_.translations();
  constexpr std::int64_t warm_after = 8;
  // Beyond this many translations, cold code is shared by contexts. Bursts avoid cold code anyway.
  constexpr std::uint64_t translations_for_all = 50'000;
  std::uint64_t& made = is_in_program(*thread.context) ? made_for_program_ : made_for_libraries_;
  const bool is_large = settings_.exact && made >= translations_for_all;
  const bool is_cold = is_large && thread.counter(thread.taken) < warm_after;
  TracedCodeBlock* basic_block = is_cold ? code_.cold_block_at(*thread.context, thread.target)
                                         : code_.basic_block_at(*thread.context, thread.target);
  tracer.translations += code_.translations() - before;
  made += code_.translations() - before;
  // Shared code has not recorded where the frames of this context's callers are.
  if (is_large && !is_cold && code_.translations() != before && settings_.stack_variables &&
      std::exchange(tracer.last_searched, thread.context) != thread.context)
    find_frames(thread, traced_blocks_, *tracer.analyser);
  tracer.lacks_traced_code = basic_block == nullptr;
  if (basic_block == nullptr) {
    tracer.analyser->add_event(TraceEvent::interruption);
    return;
  }
  thread.code = basic_block->code;
  if (settings_.exact && thread.context->synchronises && last_exit.context != thread.context &&
      thread.target == thread.context->routine->entry)
    tracer.analyser->add_event(TraceEvent::synchronisation);

  const Exit& exit = last_exit.exit;
  const auto* own_exit = exit.as<Exit::FromClient>();
  if (own_exit == nullptr || last_exit.was_full || thread.move.from != exit.move.from) return;
  const Link* link = Links::find(last_exit.context, exit.move, thread.target);
  if (link != nullptr && link->context == thread.context)
    code_.chain(own_exit->index, *link, *basic_block);
}

void MemoryTracer::sample_address(Thread& thread, capture::PointCell& cell, Address address,
                                  CodePosition position) {
  std::shift_right(cell.address_samples.begin(), cell.address_samples.end(), 1);
  cell.address_samples.front() = sample_of(thread, address, position);
}

void MemoryTracer::locate(Thread& thread, const TracedBlock& traced_block, Address stack_pointer) {
  if (std::ranges::all_of(traced_block.points, &Point::skips_strides)) return;
  const TraceAnalyser& analyser = *state_of<ThreadTracer>(thread)->analyser;
  const Locked locked(engine_.lock);
  for (const Point& point : traced_block.points) {
    if (point.skips_strides) continue;
    auto& cell = analyser.at<capture::PointCell>(point.cell);
    sample_address(thread, cell, cell.strides.last(),
                   {traced_block.context, point.instruction, stack_pointer});
  }
}

void MemoryTracer::locate_fault(Thread& thread) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  const std::optional<FaultSampler::Access> access = tracer.faults.take_access(thread);
  if (!access || !prepare_analyser(thread)) return;
  const Cell cell = traced_blocks_.point_cell(*thread.context, thread.target, access->number);
  tracer.analyser->grow();
  auto& point = tracer.analyser->at<capture::PointCell>(cell);
  ++point.stalls.fault_samples;
  sample_address(thread, point, access->address, {thread.context, thread.target, thread.regs[rsp]});
}

capture::AddressSample MemoryTracer::sample_of(Thread& thread, Address address,
                                               CodePosition position) {
  std::optional<capture::AddressSample> found = heap_ ? heap_->locate(address) : std::nullopt;
  if (!found && settings_.stack_variables)
    found = locate_in_frame(address, position, traced_blocks_,
                            *state_of<ThreadTracer>(thread)->analyser, analysers_);
  capture::AddressSample sample = found.value_or(
      capture::AddressSample{.address = address, .kind = capture::AddressSample::Kind::elsewhere});
  sample.storage = thread_storage_below(thread, address);
  return sample;
}

void MemoryTracer::watch_dependences(Thread& thread, bool watches) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  watches = watches && settings_.finds_dependences;
  if (watches && !tracer.dependences) {
    const Address bytes = settings_.exact      ? exact_shadow_bytes
                          : settings_.is_light ? light_shadow_bytes
                                               : burst_shadow_bytes;
    const Address begin = word(&thread) + shadow_offset;
    tracer.dependences.emplace(Range{begin, begin + bytes}, tracer.analyser->address_of(0),
                               std::bind_front(&MemoryTracer::cell_of, this, std::ref(thread)));
  }
  tracer.analyser->set_dependences(watches ? &*tracer.dependences : nullptr);
}

capture::ConflictCell* MemoryTracer::cell_of(Thread& thread, const capture::Conflict& conflict,
                                             const AccessPosition& position, Address address) {
  TraceAnalyser& analyser = *state_of<ThreadTracer>(thread)->analyser;
  const Context& context = *position.traced_block->context;
  const Locked locked(engine_.lock);
  const Cell offset = traced_blocks_.conflict_cell(conflict, context);
  if (offset == 0) return nullptr;
  analyser.grow();
  auto& cell = analyser.at<capture::ConflictCell>(offset);
  if (cell.conflict.sink == 0) {
    cell.place =
        sample_of(thread, address, {&context, position.point->instruction, position.stack_pointer});
    cell.conflict = conflict;
  }
  return &cell;
}

void MemoryTracer::tick(Thread& thread, Tick& tick) {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  tracer.ticks_alone = last_ticked_.exchange(&thread) == &thread ? tracer.ticks_alone + 1 : 0;
  if (settings_.exact) {
    // Exact mode times nothing.
    thread.times.sample_own();
    tick.is_sample = false;
    tick.wants_thread |= tracer.is_tracing && tracer.lacks_traced_code;
  } else if (tracer.is_tracing) {
    tick_in_burst(tracer, tick);
  } else {
    tick_between_bursts(thread, tick);
  }
}

void MemoryTracer::tick_in_burst(ThreadTracer& tracer, Tick& tick) const {
  tick.is_sample = false;  // a burst measures and records its own time
  const bool is_in_code = tick.context != nullptr;
  if (settings_.is_light && is_in_code &&
      !tracer.hot_spots.admits_burst(*tick.context, tick.instruction))
    tracer.must_end_burst = true;
  // Slow instructions, such as long copies, may take seconds to fill the buffer.
  tick.wants_thread |= tracer.lacks_traced_code || (tracer.has_ticked && is_in_code);
  tracer.has_ticked = is_in_code;
}

void MemoryTracer::tick_between_bursts(Thread& thread, Tick& tick) const {
  ThreadTracer& tracer = *state_of<ThreadTracer>(thread);
  const bool has_spot = settings_.is_light && tick.context != nullptr && !tick.is_fault;
  tracer.need =
      has_spot ? tracer.hot_spots.add_sample(*tick.context, tick.instruction) : HotSpots::Need{};
  tracer.bursts.set_clock(thread.times.recorded_ns());
  tracer.has_burst_due = tracer.bursts.due(tracer.need).has_value();
  if (tick.is_fault) tracer.faults.add_sample(tick.instruction);
  tick.wants_thread |= tracer.has_burst_due || (tick.is_fault && tracer.faults.is_pending());
}

}  // namespace eaves::engine
