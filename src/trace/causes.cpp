#include "trace/causes.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/index.hpp"
#include "trace/samples.hpp"

namespace eaves::trace {
namespace {

// A batch is judged when its waiting is this many times the noise of its samples.
constexpr float noise_factor = 4;
// A cause has to explain this share of the waiting.
constexpr float least_explained = 0.25;
// A shorter wait is not remembered as the possible reason for a later one.
constexpr std::int64_t least_passed_on_ns = 2'000;

Event::Kind summed_kind_of(Pattern pattern) {
  switch (pattern) {
    case Pattern::barrier: return Event::Kind::barrier;
    case Pattern::serial: return Event::Kind::idle;
    case Pattern::lock: return Event::Kind::lock;
    default: return Event::Kind::call;
  }
}

std::uint64_t sum_key(Event::Kind kind, std::uint32_t place) {
  return std::uint64_t{static_cast<std::uint8_t>(kind)} << 32 | place;
}

// Such a call has been kept for its own length, whatever its level.
bool is_long(const Lane& lane, const Event& call) {
  if (call.has(Event::is_inferred) || call.level == Event::highest_level) return true;
  const int bits = lane.header->thinning.least_weight - 1;
  return static_cast<double>(call.duration()) > std::ldexp(lane.rank->clock.ns_per_tick, bits);
}

}  // namespace

std::size_t Causes::PoolKey::Hash::operator()(const PoolKey& key) const noexcept {
  return hash_of(key.place, key.pattern, key.late_rank, key.cause_lane.index);
}

std::array<Causes::Origin, 2> Causes::add(const Call& call) {
  const Lane& lane = trace_.lanes[call.lane];
  LaneWaits& own = lanes_[call.lane];
  const Event& first = call.events.front();
  const bool is_sampled = lane.is_thinned() && !is_long(lane, first);
  const bool counts = !is_sampled || first.level >= lane.header->thinning.least_level;
  if (lane.is_thinned() && counts) {
    own.call_times[sum_key(first.summed_as(), first.place)].add(
        is_sampled, static_cast<double>(first.duration()));
  }

  std::array<Origin, 2> origins{};
  for (std::size_t i = 0; i < call.waits.size(); ++i) {
    const Wait& wait = call.waits[i];
    const Delay delay = delay_behind(call.lane, wait);
    if (wait.duration() >= least_passed_on_ns && wait.pattern != Pattern::serial)
      own.recent[own.recent_count++ % own.recent.size()] = {wait.ready, wait.duration(), delay};

    Pool& pool = own.pools[{first.place, wait.pattern, wait.late_rank, delay.late}];
    if (pool.batch == Pool::no_batch) {
      pool.batch = static_cast<Batch>(verdicts_.size());
      verdicts_.emplace_back();
    }
    origins[i] = {delay.late, delay.since, delay.ready, pool.batch};
    if (counts) {
      pool.open.time.add(is_sampled, static_cast<double>(wait.duration()));
      pool.open.waits.add(is_sampled, 1);
    }
    pool.is_estimated |= wait.is_estimated || lane.is_thinned();
    pool.waited_ns += static_cast<float>(wait.duration());
    ++pool.waits;
    if (first.is_sampled_wait())
      weigh_holder(pool, first.tag, wait);
    else if (delay.late)
      weigh(pool, delay, wait.pattern == Pattern::lock);
    judge(pool, delay.late, false);
  }
  return origins;
}

Causes::Delay Causes::delay_behind(LaneId lane, const Wait& wait) const {
  const bool is_race = wait.pattern != Pattern::serial && wait.pattern != Pattern::lock;
  const Delay direct{wait.late, is_race ? lane : LaneId{}, wait.since, wait.ready, wait.begin};
  if (!is_race || !wait.late) return direct;

  // Returns how long a lane has waited since the two were in step, and its longest wait.
  const auto waits_of = [&](LaneId whose) {
    const LaneWaits& its = lanes_[whose];
    std::pair<std::int64_t, const RecentWait*> found{};
    for (std::size_t age = 1; age <= std::min(its.recent_count, its.recent.size()); ++age) {
      const RecentWait& earlier = its.recent[(its.recent_count - age) % its.recent.size()];
      if (earlier.ready <= wait.since) break;
      if (earlier.ready > wait.ready) continue;
      found.first += std::min(earlier.duration, earlier.ready - wait.since);
      if (found.second == nullptr || earlier.duration > found.second->duration)
        found.second = &earlier;
    }
    return found;
  };
  const auto [waited, longest] = waits_of(wait.late);
  const bool is_passed_on =
      2 * waited > wait.duration() && 2 * (waited - waits_of(lane).first) > wait.duration();
  return is_passed_on && longest->delay.late != lane ? longest->delay : direct;
}

Causes::Excess& Causes::Pool::excess_of(std::uint32_t function, bool is_in_runtime) {
  const auto known = std::ranges::find_if(excesses, [&](const Excess& excess) {
    return excess.function == function && excess.is_in_runtime == is_in_runtime;
  });
  return known != excesses.end() ? *known : excesses.emplace_back(Excess{function, is_in_runtime});
}

// A sampled wait comes with the one sample of the holder that stands for it.
void Causes::weigh_holder(Pool& pool, std::uint32_t place, const Wait& wait) {
  const auto ns = static_cast<float>(wait.duration());
  pool.has_sampled_waits = true;
  ++pool.samples;
  pool.sampled_ns += ns;
  const std::uint32_t owner = trace_.places[place].owner;
  if (owner == no_function || !wait.late) return;
  Excess& excess = pool.excess_of(owner, false);
  excess.ns += ns;
  visit_samples(trace_.lanes[wait.late], wait.begin, wait.ready, lanes_[wait.late].sample_hint,
                [&](const Sample& sample, double overlap) {
                  if (sample.kind == Sample::blocked && sample.place == place)
                    excess.blocked_ns += static_cast<float>(overlap);
                });
}

void Causes::weigh(Pool& pool, const Delay& delay, bool skips_runtime) {
  const auto add = [&](LaneId lane, std::int64_t until, float sign) {
    const auto add_sample = [&](const Sample& sample, double ns) {
      const Place& place = trace_.places[sample.place];
      if (place.owner == no_function || (skips_runtime && place.is_runtime())) return;
      Excess& excess = pool.excess_of(place.owner, place.is_runtime());
      excess.ns += sign * static_cast<float>(ns);
      if (sample.kind == Sample::blocked) excess.blocked_ns += sign * static_cast<float>(ns);
      if (sample.is_interval()) return;
      ++pool.samples;
      pool.sampled_ns += static_cast<float>(ns);
    };
    visit_samples(trace_.lanes[lane], delay.since, until, lanes_[lane].sample_hint, add_sample);
  };
  add(delay.late, delay.ready, 1);
  if (delay.early) add(delay.early, delay.early_until, -1);
}

// Each end of a wait's span can be off by a sample, and no more can be off than there are.
void Causes::judge(Pool& pool, LaneId cause_lane, bool is_last) {
  const auto greatest = std::ranges::max_element(pool.excesses, {}, &Excess::ns);
  const float noise_ns =
      pool.samples == 0
          ? 0
          : pool.sampled_ns / pool.samples * std::sqrt(std::min(pool.samples, 2 * pool.waits) + 1);
  const bool is_explained =
      greatest != pool.excesses.end() && greatest->ns >= least_explained * pool.waited_ns;
  // Intervals explain a wait exactly, whereas the lack of samples only says that it was short.
  const bool is_clear =
      pool.samples == 0 ? is_explained : pool.waited_ns >= noise_factor * noise_ns;
  if (!is_clear && !is_last) return;

  Cause cause{cause_lane};
  if (!is_clear && !pool.judged.empty()) {
    cause = pool.judged.back().cause;
  } else if (is_explained && (is_clear || pool.waited_ns >= noise_ns)) {
    cause = {cause_lane, greatest->function, greatest->is_in_runtime,
             2 * greatest->blocked_ns > greatest->ns};
  }
  verdicts_[pool.batch] = cause;
  const auto known = std::ranges::find(pool.judged, cause, &Tally::cause);
  if (known == pool.judged.end()) {
    pool.judged.push_back({cause});
  } else {
    std::rotate(known, known + 1, pool.judged.end());
  }
  pool.judged.back().time += pool.open.time;
  pool.judged.back().waits += pool.open.waits;
  pool.batch = Pool::no_batch;
  pool.open = {};
  pool.excesses.clear();
  pool.waited_ns = pool.waits = pool.samples = pool.sampled_ns = 0;
}

// The time of all calls is known exactly, so the sample only has to tell which part was waiting.
double Causes::scale_of(LaneId lane, const PoolKey& key) const {
  const Event::Kind kind = summed_kind_of(key.pattern);
  const auto kept = lanes_[lane].call_times.find(sum_key(kind, key.place));
  if (kept == lanes_[lane].call_times.end() || kept->second.sampled == 0) return 1;
  double all = 0;
  for (const EventSum& sum : trace_.lanes[lane].sums)
    if (sum.place == key.place && sum.kind == kind) all += static_cast<double>(sum.time);
  return std::max((all - kept->second.whole) / kept->second.sampled, 1.0);
}

std::vector<WaitSum> Causes::finish() {
  std::vector<WaitSum> sums;
  for (const LaneId lane : lanes_.ids()) {
    for (auto& [key, pool] : std::exchange(lanes_[lane].pools, {})) {
      if (pool.batch != Pool::no_batch) judge(pool, key.cause_lane, true);
      const double scale = scale_of(lane, key);
      for (const auto& [cause, time, waits] : pool.judged) {
        if (key.place == nowhere || time.whole + time.sampled == 0) continue;
        sums.push_back({key.pattern, lane, key.place, key.late_rank, cause,
                        time.whole + scale * time.sampled, waits.whole + scale * waits.sampled,
                        pool.is_estimated});
        if (pool.has_sampled_waits) sums.back().waits.reset();
      }
    }
  }
  std::ranges::sort(sums, {}, [](const WaitSum& sum) {
    return std::tuple(-sum.time, sum.lane, sum.place, sum.cause.lane);
  });
  return sums;
}

}  // namespace eaves::trace
