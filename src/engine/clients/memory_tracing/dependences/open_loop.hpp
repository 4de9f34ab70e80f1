// A loop that a thread is in, and when each of its iterations began.
//
// Time is a count of the passes through any loop's header. Iterations that take equally long are
// kept as one run, so an innermost loop or a rectangular nest needs one entry however long it goes
// on.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "engine/clients/memory_tracing/traced_block.hpp"

namespace eaves::engine {

struct OpenLoop {
  std::uint64_t entered;  // at this time
  std::uint64_t current;  // when the current iteration began
  std::uint64_t previous;
  std::int64_t iteration;  // from 0
  const TracedLoop* loop;
  Address stack_pointer;  // at its header

  // These are for the loop's capture::LoopWatch.
  std::int64_t counted_iterations;
  std::int64_t counted_instructions;
  std::int64_t first_held;  // the first iteration of which the shadow memory has lost nothing
  bool is_whole;            // it was watched from its entry

  void begin(const TracedLoop& opened, std::uint64_t now) {
    loop = &opened;
    entered = current = previous = now;
    iteration = first_held = 0;
    runs_made_ = 1;
    runs_[0] = {now, 0, 0};
    period_ = {};
  }

  void next_iteration(std::uint64_t now) {
    Run& last = runs_[(runs_made_ - 1) % runs_.size()];
    if (last.length == 0) last.length = now - current;
    ++iteration;
    if (last.length != now - current || runs_made_ == period_.first_run)
      runs_[runs_made_++ % runs_.size()] = {now, iteration, 0};
    previous = std::exchange(current, now);
  }

  void begin_period() { period_ = {runs_made_, iteration, first_held}; }

  // Counts the iterations since begin_period() so many times more. The new ones go before the
  // others, because the stamps in the shadow memory stand for the latest of the equal periods.
  void repeat_period(std::int64_t times) {
    if (period_.first_run == 0) return;
    const std::int64_t added = times * (iteration - period_.iteration);
    const std::uint64_t oldest = runs_made_ - std::min(runs_made_, runs_.size());
    for (std::uint64_t i = std::max(period_.first_run, oldest); i < runs_made_; ++i)
      runs_[i % runs_.size()].iteration += added;
    if (first_held != period_.first_held) first_held += added;
    iteration += added;
    counted_iterations += added;
    period_.iteration += added;
  }

  // How many iterations ago a time within this entry was. If that is further back than the runs
  // reach, this gives as many as they cover. If it is `enough` or more, so is the result.
  [[nodiscard]] std::int64_t distance_to(std::uint64_t time, std::int64_t enough = 0) const {
    if (time >= previous) return time >= current ? 0 : 1;
    std::uint64_t low = runs_made_ - std::min(runs_made_, runs_.size());
    // Each run has an iteration at least.
    if (const auto runs = static_cast<std::uint64_t>(enough);
        runs != 0 && runs <= runs_made_ - low && time < run(runs_made_ - runs).time)
      return enough;
    std::uint64_t high = runs_made_;
    while (high - low > 1) {
      const std::uint64_t middle = (low + high) / 2;
      (run(middle).time <= time ? low : high) = middle;
    }
    const Run& found = run(low);
    std::int64_t then = found.iteration;
    if (time > found.time) then += static_cast<std::int64_t>((time - found.time) / found.length);
    // The last iteration of a run may have taken longer than the others.
    if (high != runs_made_) then = std::min(then, run(high).iteration - 1);
    return iteration - then;
  }

 private:
  struct Run {
    std::uint64_t time;  // at which its first iteration began
    std::int64_t iteration;
    std::uint64_t length;  // of each of its iterations; 0 until the first has ended
  };

  [[nodiscard]] const Run& run(std::uint64_t number) const { return runs_[number % runs_.size()]; }

  // How things stood when a period of the trace began. It is all 0 if the loop was entered later.
  struct Period {
    std::uint64_t first_run;
    std::int64_t iteration;
    std::int64_t first_held;
  } period_;
  std::uint64_t runs_made_;
  std::array<Run, 4096> runs_;
};

}  // namespace eaves::engine
