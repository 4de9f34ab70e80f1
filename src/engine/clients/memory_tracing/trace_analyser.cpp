#include "engine/clients/memory_tracing/trace_analyser.hpp"

#include <bit>
#include <numeric>
#include <set>
#include <utility>

#include "engine/clients/memory_tracing/traced_blocks.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

using capture::BlockCell;
using capture::LoopCell;
using capture::PointCell;
using Form = Point::Form;

constexpr auto empty_buffer = -static_cast<std::int64_t>(trace_buffer::bytes);

// The executions until the next address sample. Samples thin out, but never stop. The longest gap
// is prime, to keep out of step with the program.
std::int64_t next_sample(const BlockCell& cell) {
  constexpr std::int64_t longest_gap = 16381;
  const std::int64_t so_far = std::reduce(cell.executions.begin(), cell.executions.end());
  return std::min(3 * so_far, longest_gap);
}

constexpr std::uint32_t event_words = 3;

const TracedBlock& block_for(TraceEvent event) {
  static const std::array<TracedBlock, 4> blocks{
      {{.event = TraceEvent::entry, .words = event_words},
       {.event = TraceEvent::interruption, .words = event_words},
       {.event = TraceEvent::synchronisation, .words = event_words},
       {.event = TraceEvent::allocation, .words = event_words}}};
  return *std::ranges::find(blocks, event, &TracedBlock::event);
}

TraceWords without_events(TraceWords trace) {
  while (!trace.empty() && is_event(trace.data())) trace = trace.subspan(event_words);
  return trace;
}

}  // namespace

TraceAnalyser::TraceAnalyser(Thread& thread, const TracedBlocks& traced_blocks,
                             const Journal& journal, const memory::Geometry& geometry,
                             Locate locate)
    : thread_(thread),
      traced_blocks_(traced_blocks),
      journal_(journal),
      locate_(std::move(locate)),
      cells_(word(&thread) + cells_offset),
      buffer_{word(&thread) + trace_buffer::begin,
              word(&thread) + trace_buffer::end + trace_buffer::margin},
      caches_(geometry),
      skimmer_({cells_}, geometry[geometry.size() > 1 ? 1 : 0]),
      stalls_({cells_}, geometry, thread.number, thread.engine->lock),
      repeats_({word(&thread) + recording_offset,
                word(&thread) + recording_offset + most_recorded_bytes},
               *this, caches_, thread.engine->lock) {
  if (!map_fresh(buffer_, read_write))
    give_up("there is no memory left for tracing; raise 'ulimit -v' if it is set");
  const Range room{cells_, word(&thread) + shadow_offset};
  if (!file_.open(format::memory_trace_path(journal.stem(), thread.number), room, 0,
                  16 * page_bytes))
    journal.report_loss();
  thread.client_word = empty_buffer;
}

TraceAnalyser::~TraceAnalyser() {
  file_.close();
  unmap(buffer_);
}

void TraceAnalyser::grow() {
  if (!file_.grow_to(traced_blocks_.cell_bytes())) journal_.report_loss();
}

void TraceAnalyser::begin_burst() {
  at<LoopCell>(traced_blocks_.whole_thread().cell).trips.pass(false, ++burst_);
  caches_.forget_use();
  skimmer_.begin_burst();
  stalls_.begin_burst();
  if (dependences_ != nullptr) dependences_->restart();
  last_loop_ = nullptr;
  words_ = 0;
}

void TraceAnalyser::add_event(TraceEvent event, Range block) {
  const std::array<Word, event_words> record{word(&block_for(event)), block.begin, block.end};
  std::ranges::copy(record, pointer_to<Word>(buffer_.begin + (thread_.client_word - empty_buffer)));
  thread_.client_word += sizeof(record);
}

void TraceAnalyser::analyse(const Passes& passes) {
  if (thread_.client_word == empty_buffer) return;
  grow();
  const TraceWords trace(pointer_to<const Word>(buffer_.begin),
                         (thread_.client_word - empty_buffer) / sizeof(Word));
  thread_.client_word = empty_buffer;
  passes_ = passes;
  stalls_.search_shared_lines(passes, without_events(trace));
  passes.is_exact ? repeats_.take(trace) : follow(trace, false);
}

void TraceAnalyser::follow(TraceWords trace, bool is_late) {
  for (; !trace.empty() && is_event(trace.data()); trace = trace.subspan(event_words))
    follow_event(trace.data());
  if (trace.empty()) return;
  words_ += trace.size();
  if (passes_.skims) return skim(trace);
  const Word* const words = trace.data();
  const Word* const end = words + trace.size();
  follow_strides(words, end, is_late);
  stalls_.prepare(passes_, caches_, words_);
  follow_caches(words, end);
  if (dependences_ != nullptr) dependences_->follow(words, end);
  stalls_.follow(passes_, caches_, trace);
}

void TraceAnalyser::follow_event(const Word* record) {
  const TraceEvent event = traced_block_of(record).event;
  if (event == TraceEvent::entry) return begin_burst();
  if (dependences_ == nullptr) return;
  if (event == TraceEvent::synchronisation) return dependences_->interrupt_loops();
  event == TraceEvent::allocation ? dependences_->forget({record[1], record[2]})
                                  : dependences_->restart();
}

// Address samples and the stall model see only a part of the trace anyway. Footprints and conflicts
// are sets, to which a repeated period adds nothing.
void TraceAnalyser::list_results(TraceWords period, PeriodicCounters& counters) {
  const Locked locked(thread_.engine->lock);
  std::set<const TracedBlock*> traced_blocks;
  const TracedBlock* last = nullptr;
  for_each_record(period, [&](const TracedBlock& traced_block, const Word*) {
    if (std::exchange(last, &traced_block) != &traced_block &&
        traced_block.event == TraceEvent::none)
      traced_blocks.insert(&traced_block);
  });
  std::set<Cell> points;
  std::set<Cell> loops{traced_blocks_.whole_thread().cell};
  for (const TracedBlock* traced_block : traced_blocks) {
    counters.add(at<BlockCell>(traced_block->cell).executions);
    for (const Point& point : traced_block->points) points.insert(point.cell);
    for (const TracedLoop* loop = traced_block->loop; loop != nullptr; loop = loop->outer)
      loops.insert(loop->cell);
  }
  for (const Cell cell : points) {
    counters.add(at<PointCell>(cell).strides);
    memory::Traffic& traffic = at<PointCell>(cell).traffic;
    counters.add(traffic);
    if (const std::size_t last = caches_.levels() - 1; last != 0) {
      counters.remove(traffic.beyond[last]);
      counters.remove(traffic.fills[last - 1]);
    }
  }
  for (const Cell cell : loops) {
    counters.add(at<LoopCell>(cell).trips);
    counters.add(at<LoopCell>(cell).watch);
  }
  counters.add(burst_);
}

void TraceAnalyser::begin_period() {
  if (dependences_ != nullptr) dependences_->begin_period();
}

void TraceAnalyser::repeat_period(std::uint64_t times) {
  if (dependences_ != nullptr) dependences_->repeat_period(static_cast<std::int64_t>(times));
}

void TraceAnalyser::skim(TraceWords trace) {
  const bool has_settled = caches_.settled() == caches_.levels();
  skimmer_.follow(trace, caches_.level(caches_.levels() - 1), has_settled);
  // The start of a buffer is enough to find the hot blocks.
  constexpr std::size_t covering_words = 512;
  if (!has_settled) return;
  for_each_record(
      trace.first(std::min(trace.size(), covering_words)),
      [&](const TracedBlock& traced_block, const Word*) {
        if (!passes_.has_other_threads || at<BlockCell>(traced_block.cell).searched != 0)
          passes_.hot_spots->cover_deeply(traced_block);
      });
}

[[gnu::flatten]] void TraceAnalyser::follow_strides(const Word* words, const Word* end,
                                                    bool is_late) {
  const std::size_t settled = caches_.settled();
  while (words < end) {
    const TracedBlock& traced_block = traced_block_of(words);
    const Address stack_pointer = words[1];
    words += trace_buffer::head_words;
    if (traced_block.is_shared) [[unlikely]] {
      words += traced_block.words - trace_buffer::head_words;
      continue;
    }

    memory::Trips& trips = at<LoopCell>(traced_block.loop_cell).trips;
    const TracedLoop* last_loop = std::exchange(last_loop_, traced_block.loop);
    if (traced_block.at_header)
      trips.pass(last_loop != traced_block.loop && last_loop != nullptr &&
                     !traced_block.loop->holds(last_loop),
                 burst_);

    if (traced_block.is_plain) [[likely]] {
      for (const Point& point : traced_block.points) {
        memory::Strides& strides = at<PointCell>(point.cell).strides;
        point.skips_strides ? strides.note(*words++) : strides.see(*words++, trips, burst_);
      }
    } else {
      words = see_any(traced_block, words);
    }

    auto& cell = at<BlockCell>(traced_block.cell);
    ++cell.executions[settled];
    if (--cell.until_sample <= 0) [[unlikely]] {
      cell.until_sample = next_sample(cell);
      if (!is_late) locate_(traced_block, stack_pointer);
    }
    if (traced_block.can_repeat && words < end && *words == word(&traced_block))
      words = see_repeats(traced_block, words, end);
  }
}

// Handles further iterations of a loop that is one traced block, one Point at a time. It stops
// before the next address sample is due.
[[gnu::noinline]] const TraceAnalyser::Word* TraceAnalyser::see_repeats(
    const TracedBlock& traced_block, const Word* words, const Word* end) {
  auto& cell = at<BlockCell>(traced_block.cell);
  const std::size_t gap = traced_block.words;
  const std::int64_t most = cell.until_sample - 1;
  std::int64_t iterations = 0;
  const Word* after = words;
  for (; iterations < most && after < end && *after == word(&traced_block); after += gap)
    ++iterations;

  memory::Trips& trips = at<LoopCell>(traced_block.loop_cell).trips;
  words += trace_buffer::head_words;
  for (const Point& point : traced_block.points) {
    at<PointCell>(point.cell).strides.see_iterations(words, gap, iterations, trips);
    words += point.words;
  }
  trips.iteration += iterations;
  cell.executions[caches_.settled()] += iterations;
  cell.until_sample -= iterations;
  return after;
}

[[gnu::noinline]] const TraceAnalyser::Word* TraceAnalyser::see_any(const TracedBlock& traced_block,
                                                                    const Word* words) {
  for (const Point& point : traced_block.points) {
    memory::Strides& strides = at<PointCell>(point.cell).strides;
    if (point.form == Form::gather) {
      const std::uint64_t lanes = active_lanes(point, words[1]);
      strides.note(lanes != 0 ? lane_address(point, words, std::bit_width(lanes) - 1)
                              : strides.last());
    } else if (point.skips_strides) {
      strides.note(words[0]);
    } else {
      strides.see(words[0], at<LoopCell>(traced_block.loop_cell).trips, burst_);
    }
    words += point.words;
  }
  return words;
}

[[gnu::flatten]] void TraceAnalyser::follow_caches(const Word* words, const Word* end) {
  while (words < end) {
    const TracedBlock& traced_block = traced_block_of(words);
    words += trace_buffer::head_words;
    if (!traced_block.is_plain) [[unlikely]] {
      words = model_any(traced_block, words);
      continue;
    }
    memory::Footprint& footprint = at<LoopCell>(traced_block.loop_cell).footprint;
    for (const Point& point : traced_block.points) {
      model(point, *words, footprint, words);
      ++words;
    }
  }
}

[[gnu::noinline]] const TraceAnalyser::Word* TraceAnalyser::model_any(
    const TracedBlock& traced_block, const Word* words) {
  memory::Footprint& footprint = at<LoopCell>(traced_block.loop_cell).footprint;
  for (const Point& point : traced_block.points) {
    const Address address = words[0];
    if (point.form == Form::plain) {
      model(point, address, footprint, words);
    } else if (point.form == Form::streaming) {
      caches_.stream(address, point.bytes, {at<PointCell>(point.cell).traffic, footprint});
    } else if (point.form == Form::repeated) {
      model_repeated(point, address, words[1] * point.bytes, footprint);
    } else if (point.form == Form::gather) {
      for_each_address(point, words, [&](Address lane) { model(point, lane, footprint, words); });
    } else {
      caches_.access_masked(address, active_bytes(point, words[1]), point.writes,
                            {at<PointCell>(point.cell).traffic, footprint, words});
    }
    words += point.words;
  }
  return words;
}

inline void TraceAnalyser::model(const Point& point, Address address, memory::Footprint& footprint,
                                 const Word* origin) {
  if (!caches_.try_hit(address, point.bytes, point.mask, point.writes, footprint)) [[unlikely]]
    caches_.access(address, point.bytes, point.writes,
                   {at<PointCell>(point.cell).traffic, footprint, origin});
}

void TraceAnalyser::model_repeated(const Point& point, Address address, std::uint64_t bytes,
                                   memory::Footprint& footprint) {
  memory::Traffic& traffic = at<PointCell>(point.cell).traffic;
  if (bytes >= longest_modelled_repeat && !passes_.is_exact) return caches_.sweep(bytes, traffic);
  if (bytes != 0) caches_.access(address, bytes, point.writes, {traffic, footprint});
}

}  // namespace eaves::engine
