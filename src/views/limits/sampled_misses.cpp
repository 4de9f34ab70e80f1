#include "views/limits/sampled_misses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/ratio.hpp"
#include "profile/probe_share.hpp"
#include "views/limits/memory_demands.hpp"
#include "views/model/stall_model.hpp"

namespace eaves::views {

void merge_sampled_misses(Model& model, const profile::Profile& profile,
                          const Placement& placement) {
  std::map<std::pair<profile::ModuleId, Address>, bool> is_irregular;
  for (const profile::MemoryOperand& operand : profile.operands)
    is_irregular[{operand.module, operand.offset}] |= !operand.is_regular;
  for (const profile::Disassembly& row : profile.disassembly) {
    const auto access = is_irregular.find({row.module, row.offset});
    if (access == is_irregular.end()) continue;
    const CodeId id = row.loop ? placement.loops[row.loop] : placement.functions[row.function];
    Model::AccessTime& time = model.access_times[id];
    time.all_ns += profile::program_ns(row);
    if (access->second) time.irregular_ns += profile::program_ns(row);
  }
}

analysis::Account with_sampled_misses(const Model& model, CodeId id, analysis::Account account) {
  constexpr double least_share = 0.2;
  constexpr std::array levels{machine::Resource::l2, machine::Resource::l3,
                              machine::Resource::dram};
  const auto time = model.access_times.find(id);
  if (time == model.access_times.end() || account.demands.core_ns() == 0) return account;

  const machine::Constants& constants = model.constants;
  const profile::Stalls stalls = stalls_of(model, id);
  const bool are_conflicts = 2 * stalls.conflict_misses > stalls.misses;
  const auto sampled_ns =
      static_cast<double>(are_conflicts ? time->second.all_ns : time->second.irregular_ns);
  const auto misses = static_cast<double>(unprefetched_misses(stalls));
  const auto most_ns = [&](std::size_t level) {
    return misses * (constants.levels[level].latency_ns +
                     constants.tlb_miss[level + 1 == levels.size() ? 1 : 0].latency_ns);
  };
  const double others_ns = account.kernel_ns + account.branch_ns + account.core_ns;
  const double ns = std::min(sampled_ns - others_ns, most_ns(levels.size() - 1));
  if (ns - account.memory_ns < least_share * account.time_ns) return account;

  analysis::Demand& latency = account.demands[analysis::Limit::memory_latency];
  std::size_t level = 0;
  while (most_ns(level) < ns) ++level;
  latency = {ns,
             fmt::format("{} of its time was sampled at accesses {}. That is {} ns for each of {} "
                         "misses that no prefetcher can hide.",
                         format(100 * sampled_ns / account.time_ns, Unit::percent),
                         are_conflicts ? "whose lines compete for a few cache sets"
                                       : "with irregular addresses",
                         format(ns / misses, Unit::number), format(misses, Unit::count)),
             std::max(latency.level.value_or(levels[level]), levels[level])};
  return analysis::account_for(account.time_ns, std::move(account.demands));
}

}  // namespace eaves::views
