#include "collect/access/stall_sums.hpp"

#include <algorithm>

namespace eaves::collect {
namespace {

// The lines that an operand fetched from beyond a level, 1 or 2, in all of its node's instructions.
std::optional<double> fills_beyond(std::size_t level, const NodeSample& sample,
                                   const capture::PointCell& cell) {
  const bool skims = sample.prefers_skimmed(level);
  const std::optional<double> scale =
      sample.scale_from(skims ? sample.skimmed(level) : sample.traced(level + 1));
  if (!scale) return {};
  return *scale * static_cast<double>((skims ? cell.skimmed.fills : cell.traffic.fills)[level - 1]);
}

// The shares of L2, L3 and DRAM in the misses that the stall model saw going beyond L2. That model
// does not wait for L2 to settle, and knows nothing of L3.
//
// Slow misses may not settle L3 within a burst. Then their steps tell: among random places in S
// bytes, a step is longer than L3 with the probability (1 - L3/S)^2, and 1 - L3/S of them miss.
std::array<double, 3> levels_of_outer_misses(const NodeSample& sample,
                                             const capture::PointCell& cell, std::size_t levels,
                                             double outer_misses) {
  if (levels < memory::most_levels || outer_misses <= 0) return {0, 0, 1};
  const double beyond_l2 = fills_beyond(1, sample, cell).value_or(outer_misses);
  const double outer = std::min(beyond_l2 / outer_misses, 1.0);
  const std::optional<double> beyond_l3 = fills_beyond(2, sample, cell);
  const double by_steps = std::sqrt(ratio(cell.stalls.long_steps, cell.stalls.unprefetched[1]));
  const double dram = std::min(beyond_l3 && beyond_l2 > 0 ? *beyond_l3 / beyond_l2 : by_steps, 1.0);
  return {1 - outer, outer * (1 - dram), outer * dram};
}

}  // namespace

void StallSums::add_sample(profile::NodeId node, const NodeSample& sample) {
  if (sample.scale_from(sample.modelled)) nodes_[node].modelled_instructions += sample.all;
  if (sample.scale_from(sample.searched)) nodes_[node].searched_instructions += sample.all;
}

void StallSums::add_branch(profile::NodeId node, const NodeSample& sample,
                           const capture::BlockCell& cell, const Describe& describe) {
  const std::optional<double> node_scale = sample.scale_from(sample.modelled);
  if (!node_scale || cell.branches == 0) return;
  const double scale = *node_scale * ratio(cell.modelled, cell.branches);
  profile::Stalls& stalls = nodes_[node];
  stalls.branches += scaled(cell.branches, scale);
  stalls.mispredictions += scaled(cell.mispredictions, scale);
  stalls.resolve_cycles += scaled(cell.resolve_cycles, scale);
  if (cell.loop_exits != 0) stalls.exit_mispredictions += scaled(cell.mispredictions, scale);
  add_source(node, Kind::misprediction, cell.mispredictions, scale, describe);
}

void StallSums::add_point(profile::NodeId node, const NodeSample& sample,
                          const capture::PointCell& cell, std::size_t levels,
                          const Describe& describe) {
  const capture::PointStalls& seen = cell.stalls;
  add_source(node, Kind::page_fault, seen.fault_samples, 1, describe);
  if (const std::optional<double> scale = sample.scale_from(sample.searched)) {
    nodes_[node].false_transfers += scaled(seen.false_transfers, *scale);
    nodes_[node].true_transfers += scaled(seen.true_transfers, *scale);
    add_source(node, Kind::false_sharing, seen.false_transfers, *scale, describe);
    add_source(node, Kind::true_sharing, seen.true_transfers, *scale, describe);
  }

  const std::optional<double> scale = sample.scale_from(sample.modelled);
  if (!scale) return;
  profile::Stalls& stalls = nodes_[node];
  const std::array<double, 3> shares =
      levels_of_outer_misses(sample, cell, levels, *scale * static_cast<double>(seen.misses[1]));
  const double exposure_scale = *scale / capture::PointStalls::exposure_unit;
  stalls.misses += scaled(seen.misses[0] + seen.misses[1], *scale);
  stalls.strided_misses += scaled(seen.strided, *scale);
  stalls.unprefetched[0] += scaled(seen.unprefetched[0], *scale);
  stalls.exposed[0] += scaled(seen.exposure[0], exposure_scale);
  for (std::size_t level = 0; level < shares.size(); ++level) {
    stalls.unprefetched[level] += scaled(seen.unprefetched[1], *scale * shares[level]);
    stalls.exposed[level] += scaled(seen.exposure[1], exposure_scale * shares[level]);
  }
  const std::int64_t unprefetched = seen.unprefetched[0] + seen.unprefetched[1];
  const std::int64_t conflicts = std::min(seen.conflicts, unprefetched);
  stalls.dependent_misses += scaled(seen.dependent, *scale);
  stalls.tlb_misses += scaled(seen.tlb_misses, *scale);
  stalls.conflict_misses += scaled(conflicts, *scale);

  // A source weighs more the further its misses go, roughly as their latencies do.
  constexpr std::array<double, 3> level_weights{1, 4, 30};
  const double outer = ratio(seen.unprefetched[1], unprefetched);
  const double weight = *scale * (1 - outer +
                                  outer * std::inner_product(shares.begin(), shares.end(),
                                                             level_weights.begin(), 0.0));
  add_source(node, Kind::dependent_miss, seen.dependent, weight, describe);
  add_source(node, Kind::independent_miss, unprefetched - seen.dependent, weight, describe);
  add_source(node, Kind::conflict_miss, conflicts, weight, describe);
}

void StallSums::add_source(profile::NodeId node, Kind kind, std::int64_t seen, double scale,
                           const Describe& describe) {
  constexpr std::int64_t fewest_events = 8;
  if (seen < (kind == Kind::page_fault ? 1 : fewest_events)) return;
  profile::StallSource source = describe();
  source.node = node;
  source.kind = kind;
  const SourceKey key{node, kind, source.location, source.variable.identity()};
  sources_.try_emplace(key, source).first->second.weight += scaled(seen, scale);
}

void StallSums::finish(profile::Profile& profile) {
  for (const auto& [node, stalls] : nodes_) profile.stalls.push_back({node, stalls});
  for (auto& [key, source] : sources_) profile.stall_sources.push_back(std::move(source));
}

}  // namespace eaves::collect
