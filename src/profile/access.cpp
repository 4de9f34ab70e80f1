#include <algorithm>

#include "profile/profile.hpp"

namespace eaves::profile {

Access& Access::operator+=(const Access& other) {
  count += other.count;
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
  return *this;
}

Estimate& Estimate::operator+=(const Estimate& other) {
  value += other.value;
  instructions += other.instructions;
  return *this;
}

CacheTraffic& CacheTraffic::operator+=(const CacheTraffic& other) {
  l1_misses += other.l1_misses;
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] += other.bytes[i];
  lines_fetched += other.lines_fetched;
  bytes_used += other.bytes_used;
  return *this;
}

void LoopSpan::add_trips(std::int64_t fewest, std::int64_t most) {
  if (most == 0) return;
  fewest_trips = most_trips == 0 ? fewest : std::min(fewest_trips, fewest);
  most_trips = std::max(most_trips, most);
}

LoopWatch& LoopWatch::operator+=(const LoopWatch& other) {
  iterations += other.iterations;
  window = std::max(window, other.window);
  covered_iterations += other.covered_iterations;
  if (doubt == dependence::Doubt::none) doubt = other.doubt;
  outgrew_shadow |= other.outgrew_shadow;
  return *this;
}

}  // namespace eaves::profile
