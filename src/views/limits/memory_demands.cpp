#include "views/limits/memory_demands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/ratio.hpp"
#include "memory/geometry.hpp"
#include "views/model/rates.hpp"
#include "views/model/stall_model.hpp"
#include "views/reports/dots.hpp"
#include "views/units.hpp"

namespace eaves::views {
namespace {

using ByLevel = std::array<double, 3>;
constexpr std::array outer_levels{machine::Resource::l2, machine::Resource::l3,
                                  machine::Resource::dram};
constexpr std::size_t dram_index = 2;

std::size_t greatest_of(const ByLevel& values) {
  return std::ranges::max_element(values) - values.begin();
}

// What each level gave to the one above it and took back. Where that is not known, the level inside
// is taken to have served everything, which errs on the fast side.
ByLevel bytes_by_level(const Model& model, CodeId id) {
  const profile::CacheTraffic traffic = model.access.traffic_of(id);
  const auto all = static_cast<double>(dot_of(model[id]).instructions);
  ByLevel bytes{};
  for (std::size_t level = bytes.size(); level-- > 0;) {
    bytes[level] = all * ratio(traffic.bytes[level].value, traffic.bytes[level].instructions);
    if (level != dram_index) bytes[level] = std::max(bytes[level], bytes[level + 1]);
  }
  return bytes;
}

// The share of write-backs in the lines that the dot moves.
double write_back_share(const profile::CacheTraffic& traffic) {
  const double fills = ratio(traffic.l1_misses.value, traffic.l1_misses.instructions);
  const double lines =
      ratio(traffic.bytes[0].value, traffic.bytes[0].instructions) / memory::line_bytes;
  return lines > 0 ? std::clamp(1 - fills / lines, 0.0, 0.5) : 0;
}

// The level's roof for each one of the roofs' threads; 0 if there is none.
double roof_per_thread(const std::vector<machine::Roof>& roofs, machine::Resource level) {
  for (const machine::Roof& roof : roofs)
    if (roof.kind == machine::Roof::Kind::memory && roof.limit.resource == level)
      return roof.value / roof.threads;
  return 0;
}

// CPU time. Threads that share a level slow each other as much as their roof is lower.
double ns_per_byte(const Model& model, CodeId id, std::size_t level, double strided_share) {
  const machine::Constants::Stream& stream = model.constants.streams[level];
  const double write_backs = write_back_share(model.access.traffic_of(id));
  const double fill_ns =
      stream.fill_ns + strided_share * std::max(stream.strided_ns - stream.fill_ns, 0.0);
  const double streamed =
      ((1 - write_backs) * fill_ns + write_backs * stream.write_back_ns) / memory::line_bytes;
  Timing timing = dot_of(model[id]).timing;
  timing.threads =
      std::min(timing.threads, model.hosts_of(timing) * std::max(model.machine.cores, 1U));
  const double roof = roof_per_thread(roofs_over(model, timing), outer_levels[level]);
  if (!(roof > 0)) return streamed;
  const double alone = roof_per_thread(machine::roofs_for(model.roofs, 1), outer_levels[level]);
  return std::max(streamed * std::max(alone / roof, 1.0), 1 / roof);
}

std::string share_sentence(std::int64_t part, std::int64_t misses, std::string_view what) {
  constexpr double least_share = 0.25;
  if (ratio(part, misses) < least_share) return {};
  return fmt::format(" {} of them {}.", percent_of(std::min(part, misses), misses), what);
}

// The time to move all lines, prefetched or not, each from the level that serves it.
analysis::Demand bandwidth_demand(const Model& model, CodeId id, const ByLevel& bytes,
                                  double strided_share) {
  ByLevel times{};
  for (std::size_t level = 0; level < times.size(); ++level) {
    const double served = bytes[level] - (level != dram_index ? bytes[level + 1] : 0);
    if (served > 0) times[level] = served * ns_per_byte(model, id, level, strided_share);
  }
  const std::size_t level = greatest_of(times);
  const auto cpu_ns = static_cast<double>(dot_of(model[id]).cpu_ns);
  if (!(times[level] > 0 && cpu_ns > 0)) return {};
  return {
      std::reduce(times.begin(), times.end()),
      fmt::format(
          "Each thread moves {} GB/s to and from {}, where a loop that only streams them gets {}.",
          format(bytes[level] / cpu_ns, Unit::number), machine::Limit{outer_levels[level]}.name(),
          format(1 / ns_per_byte(model, id, level, strided_share), Unit::number)),
      outer_levels[level]};
}

analysis::Demand latency_demand(const Model& model, CodeId id, const profile::Stalls& stalls) {
  const ByLevel times = latencies_ns(model.constants, stalls);
  const std::size_t level = greatest_of(times);
  if (!(times[level] > 0)) return {};
  const std::int64_t misses = unprefetched_misses(stalls);
  const StallKind kind = 2 * stalls.dependent_misses > misses ? StallKind::dependent_miss
                                                              : StallKind::independent_miss;
  const std::string source = source_text(model, main_source(model, id, kind), "in");
  std::string evidence = fmt::format(
      "No prefetcher can foresee {} of its cache misses{}; {} serves {} of those, in {} ns each.",
      format(static_cast<double>(misses), Unit::count),
      source.empty() ? "" : ", most of them" + source, machine::Limit{outer_levels[level]}.name(),
      percent_of(stalls.unprefetched[level], misses),
      format(model.constants.levels[level].latency_ns, Unit::number));
  evidence += share_sentence(stalls.dependent_misses, misses,
                             "wait for an earlier miss to give their address");
  evidence += share_sentence(stalls.tlb_misses, misses, "also miss the TLB");
  evidence += share_sentence(stalls.conflict_misses, misses, "are due to conflicts in cache sets");
  return {std::reduce(times.begin(), times.end()), std::move(evidence), outer_levels[level]};
}

}  // namespace

std::int64_t unprefetched_misses(const profile::Stalls& stalls) {
  return std::reduce(stalls.unprefetched.begin(), stalls.unprefetched.end());
}

double overlap_of_misses(const profile::Stalls& stalls) {
  const std::int64_t exposed = std::reduce(stalls.exposed.begin(), stalls.exposed.end());
  return ratio(unprefetched_misses(stalls), std::max<std::int64_t>(exposed, 1));
}

ByLevel latencies_ns(const machine::Constants& constants, const profile::Stalls& stalls) {
  // The misses that go furthest are the likeliest to miss the TLB too.
  std::int64_t tlb_misses = stalls.tlb_misses;
  ByLevel times{};
  for (std::size_t level = times.size(); level-- > 0;) {
    const std::int64_t misses = stalls.unprefetched[level];
    const double with_walk = ratio(std::min(tlb_misses, misses), misses);
    tlb_misses -= std::min(tlb_misses, misses);
    const machine::Constants::Load& load = constants.levels[level];
    const machine::Constants::Load& walk = constants.tlb_miss[level == dram_index ? 1 : 0];
    times[level] =
        std::max(static_cast<double>(stalls.exposed[level]) *
                     (load.latency_ns + with_walk * walk.latency_ns),
                 static_cast<double>(misses) * (load.interval_ns + with_walk * walk.interval_ns));
  }
  return times;
}

double dense_bandwidth_ns(const Model& model, CodeId id, double line_use) {
  ByLevel bytes = bytes_by_level(model, id);
  const double used = line_use * bytes[0];
  for (double& of_level : bytes) of_level = std::min(of_level, used);
  return bandwidth_demand(model, id, bytes, 0).ns;
}

// L3 is shared, and the model cannot know what other cores and guests evict from it. So there are
// two prices for the lines that miss L2: that of the level where the model has them, and that of
// the other one. The second is taken only if the row's time refutes the first, and confirms this.
void add_memory_demands(const Model& model, CodeId id, const profile::Stalls& stalls,
                        analysis::Demands& demands) {
  using analysis::Limit;
  constexpr double most_refuted_share = 0.5;
  constexpr double least_refuted_excess = 1.3;
  constexpr double least_confirmed_share = 0.6;
  constexpr std::size_t l3_index = dram_index - 1;
  ByLevel bytes = bytes_by_level(model, id);
  const double strided = ratio(stalls.strided_misses, stalls.misses);
  demands[Limit::bandwidth] = bandwidth_demand(model, id, bytes, strided);
  demands[Limit::memory_latency] = latency_demand(model, id, stalls);
  const double left_ns = static_cast<double>(dot_of(model[id]).cpu_ns) -
                         demands[Limit::page_faults].ns - demands[Limit::system_calls].ns -
                         demands[Limit::branches].ns;
  const auto memory_limit = [](const analysis::Demands& of) {
    return of[Limit::memory_latency].ns == of.memory_ns() ? Limit::memory_latency
                                                          : Limit::bandwidth;
  };
  // Stalls at the end of an inner loop or a callee are sampled in the code around it. So time that
  // is small beside theirs refutes nothing.
  const bool is_own_time = 10 * dot_of(model[id]).cpu_ns >= model[id].total.cpu_ns;
  const bool is_slower =
      is_own_time && std::max({demands.core_ns(), demands.memory_ns(),
                               demands[Limit::sharing].ns}) <= most_refuted_share * left_ns;
  const bool is_faster = memory_limit(demands) == Limit::bandwidth &&
                         demands[Limit::bandwidth].level == machine::Resource::dram &&
                         demands.memory_ns() > least_refuted_excess * left_ns;
  if (!is_slower && !is_faster) return;

  const auto [from, to] =
      is_slower ? std::pair(l3_index, dram_index) : std::pair(dram_index, l3_index);
  profile::Stalls moved = stalls;
  for (auto* misses : {&moved.unprefetched, &moved.exposed})
    (*misses)[to] += std::exchange((*misses)[from], 0);
  bytes[dram_index] = is_slower ? bytes[l3_index] : 0;
  analysis::Demands other = demands;
  other[Limit::bandwidth] = bandwidth_demand(model, id, bytes, strided);
  other[Limit::memory_latency] = latency_demand(model, id, moved);
  if (other.memory_ns() < least_confirmed_share * left_ns) {
    if (is_faster)
      demands[Limit::bandwidth].evidence +=
          " So L3 keeps some of the lines that the model has in DRAM.";
    return;
  }
  other[memory_limit(other)].evidence +=
      is_slower ? " The model has these lines in L3, but the time is that of DRAM, as when other "
                  "cores or guests evict them."
                : " The model has these lines in DRAM, but the time is that of L3.";
  demands = std::move(other);
}

}  // namespace eaves::views
