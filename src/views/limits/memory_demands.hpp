// The time that a dot's cache misses demand, from their counts and the machine's constants.
#pragma once

#include <array>
#include <cstdint>

#include "analysis/account.hpp"
#include "views/model/model.hpp"

namespace eaves::views {

// Enters the demands of bandwidth and latency. Those of the core, the kernel and branches must be
// there.
void add_memory_demands(const Model& model, CodeId id, const profile::Stalls& stalls,
                        analysis::Demands& demands);

// The demand of bandwidth if the dot, which uses only a share of each line, used all.
double dense_bandwidth_ns(const Model& model, CodeId id, double line_use);

// The time that the misses which no prefetcher hides take, for L2, L3 and DRAM. That is their
// exposed latency, or at least the interval between independent loads. It includes their TLB
// misses.
std::array<double, 3> latencies_ns(const machine::Constants& constants,
                                   const profile::Stalls& stalls);

std::int64_t unprefetched_misses(const profile::Stalls& stalls);
// How many of those misses are under way at once, in the mean, if nothing but their order limits
// it.
double overlap_of_misses(const profile::Stalls& stalls);

}  // namespace eaves::views
