#include "views/merge/idle.hpp"

#include <algorithm>

namespace eaves::views {
namespace {

// An idle thread does less than this part of what the busiest one does.
constexpr std::int64_t least_share_divisor = 20;
// Starting a thread and a stray sample can come to this much.
constexpr std::int64_t negligible_ns = 10'000'000;

}  // namespace

ThreadLoads loads_of(const profile::Profile& profile) {
  ThreadLoads loads(profile.threads.size());
  if (loads.size() < 2) return loads;
  ThreadLoad most;
  for (const profile::Tally& tally : profile.tallies) {
    const profile::Function& function = profile.functions[profile.nodes[tally.node].function];
    if (function.kind == profile::Function::Kind::overhead) continue;
    ThreadLoad& load = loads[tally.thread];
    load += cost_of(tally);
    most.instructions = std::max(most.instructions, load.instructions);
    most.cpu_ns = std::max(most.cpu_ns, load.cpu_ns);
  }
  const std::int64_t little_ns = std::max(most.cpu_ns / least_share_divisor, negligible_ns);
  // A survey has no instructions.
  const auto work_of = [&](const ThreadLoad& load) {
    return profile.run.counted ? load.instructions : load.cpu_ns;
  };
  const auto is_small = [&](const ThreadLoad& load) {
    return work_of(load) < work_of(most) / least_share_divisor && load.cpu_ns < little_ns;
  };
  // Many small threads can do most of the work between them. Then only those that were seen to wait
  // are idle. Waiting alone does not decide, as a wait that lasts until the exit is not recorded.
  std::int64_t small_work = 0;
  std::int64_t other_work = 0;
  for (const ThreadLoad& load : loads) (is_small(load) ? small_work : other_work) += work_of(load);
  for (ThreadLoad& load : loads)
    load.is_idle = is_small(load) && (small_work < other_work || load.wait_ns > load.cpu_ns);
  return loads;
}

}  // namespace eaves::views
