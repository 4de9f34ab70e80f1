#include "memory/strides.hpp"

#include <algorithm>
#include <functional>

namespace eaves::memory {

void Trips::finish() {
  if (!from_start) return;
  const std::uint64_t trips = iteration - entered + 1;
  fewest = most == 0 ? trips : std::min(fewest, trips);
  most = std::max(most, trips);
  from_start = false;
}

void Trips::begin(bool enters, std::uint64_t in_burst) {
  if (burst == in_burst) finish();
  iteration += 2;
  entered = iteration;
  if (burst != in_burst) first_in_burst = iteration;
  burst = in_burst;
  from_start = enters;
}

std::int64_t Strides::Summary::steps() const {
  std::int64_t sum = other + irregular;
  for (const Steps& some : common) sum += some.count;
  return sum;
}

[[gnu::flatten]] void Strides::see_change(Address address, const Trips& loop, std::uint64_t burst) {
  if (const std::int64_t steps = foreseen(); steps != 0) {
    last_ = last();
    iteration_ += steps;
    streak_.count += steps;
    executions_ += steps;
  }
  ++executions_;

  if (loop.burst == burst && iteration_ >= loop.first_in_burst) add_step(address, loop);
  last_ = address;
  iteration_ = loop.iteration;
  next_ = streak_.count != 0 ? address + streak_.bytes : 0;
  next_iteration_ = streak_.count != 0 ? iteration_ + 1 : 0;
}

[[gnu::flatten]] void Strides::see_iterations(const Address* address, std::size_t gap,
                                              std::uint64_t iterations, Trips loop) {
  for (std::size_t at = 0; iterations != 0;) {
    if (next_iteration_ == loop.iteration + 1) {
      const auto step = static_cast<Address>(streak_.bytes);
      const std::uint64_t before = iterations;
      Address next = next_;
      for (; iterations != 0 && address[at] == next; --iterations, at += gap) next += step;
      next_ = next;
      loop.iteration += before - iterations;
      next_iteration_ = loop.iteration + 1;
      if (iterations == 0) return;
      const std::uint64_t jumps = see_jumps(address + at, gap, iterations, loop);
      loop.iteration += jumps;
      at += jumps * gap;
      if ((iterations -= jumps) == 0) return;
    }
    ++loop.iteration;
    see_change(address[at], loop, loop.burst);
    at += gap;
    --iterations;
  }
}

// Takes the first of the iterations, for as long as each step is unlike the one before. Returns how
// many.
std::uint64_t Strides::see_jumps(const Address* address, std::size_t gap, std::uint64_t iterations,
                                 const Trips& loop) {
  if (streak_.count != 1 || iteration_ != loop.iteration || !has_inner_steps_) return 0;
  Address last = last_;
  auto step = static_cast<Address>(streak_.bytes);
  std::uint64_t jumps = 0;
  for (; jumps < iterations && address[jumps * gap] - last != step; ++jumps) {
    step = address[jumps * gap] - last;
    last += step;
  }
  ended_.irregular += static_cast<std::int64_t>(jumps);
  executions_ += static_cast<std::int64_t>(jumps);
  streak_.bytes = static_cast<std::int64_t>(step);
  last_ = last;
  iteration_ += jumps;
  next_ = last + step;
  next_iteration_ = iteration_ + 1;
  return jumps;
}

void Strides::add_step(Address address, const Trips& loop) {
  const bool is_inner = iteration_ >= loop.entered;
  if (has_inner_steps_ && !is_inner) return;
  if (anchor_ == 0 || is_inner != has_inner_steps_) {
    anchor_ = address;
    has_inner_steps_ = is_inner;
    streak_ = {};
    ended_ = {};
  }

  // An instruction under a condition misses iterations. Its address may have moved on meanwhile, as
  // in a[i], or have waited, as in a[n++].
  auto step = static_cast<std::int64_t>(address - last_);
  const auto iterations = static_cast<std::int64_t>(loop.iteration - iteration_);
  if (is_inner && iterations > 1 && step != streak_.bytes) {
    // The first test saves a division, which would take half of the time here.
    std::int64_t expected = 0;
    if (!__builtin_mul_overflow(streak_.bytes, iterations, &expected) && step == expected) {
      step = streak_.bytes;
    } else if (step % iterations == 0) {
      step /= iterations;
    }
  }
  if (step != streak_.bytes) end_streak();
  streak_ = {step, streak_.count + 1};
}

void Strides::end_streak() {
  const Steps streak = streak_;
  streak_ = {};
  if (streak.count < 2) {
    ended_.irregular += streak.count;
    return;
  }
  auto* place = std::ranges::find(ended_.common, streak.bytes, &Steps::bytes);
  if (place == ended_.common.end()) {
    place = std::ranges::min_element(ended_.common, {}, &Steps::count);
    ended_.other += std::min(place->count, streak.count);
    if (place->count < streak.count) *place = streak;
  } else {
    place->count += streak.count;
  }
}

Strides::Summary Strides::summary() const {
  Strides all = *this;
  all.streak_.count += foreseen();
  // A single step in all shows no pattern, but no lack of one either.
  if (all.streak_.count == 1 && ended_.steps() == 0) return {};
  all.end_streak();
  std::ranges::stable_sort(all.ended_.common, std::greater{}, &Steps::count);
  return all.ended_;
}

}  // namespace eaves::memory
