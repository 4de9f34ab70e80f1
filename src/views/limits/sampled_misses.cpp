#include "views/limits/sampled_misses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/ratio.hpp"
#include "profile/probe_share.hpp"
#include "views/limits/memory_demands.hpp"
#include "views/model/stall_model.hpp"

namespace eaves::views {

void merge_sampled_misses(Model& model, const profile::Profile& profile,
                          const Placement& placement) {
  std::set<std::pair<profile::ModuleId, Address>> irregular;
  for (const profile::MemoryOperand& operand : profile.operands) {
    if (!operand.is_regular) irregular.emplace(operand.module, operand.offset);
  }
  for (const profile::Disassembly& row : profile.disassembly) {
    if (!irregular.contains({row.module, row.offset})) continue;
    const CodeId id = row.loop ? placement.loops[row.loop] : placement.functions[row.function];
    model.irregular_access_ns[id] += profile::program_ns(row);
  }
}

analysis::Account with_sampled_misses(const Model& model, CodeId id, analysis::Account account) {
  constexpr double least_share = 0.2;
  constexpr std::array levels{machine::Resource::l2, machine::Resource::l3,
                              machine::Resource::dram};
  const auto sampled = model.irregular_access_ns.find(id);
  if (sampled == model.irregular_access_ns.end() || account.demands.core_ns() == 0) return account;

  const machine::Constants& constants = model.constants;
  const auto misses = static_cast<double>(unprefetched_misses(stalls_of(model, id)));
  const auto most_ns = [&](std::size_t level) {
    return misses * (constants.levels[level].latency_ns +
                     constants.tlb_miss[level + 1 == levels.size() ? 1 : 0].latency_ns);
  };
  const double others_ns = account.kernel_ns + account.branch_ns + account.core_ns;
  const double ns =
      std::min(static_cast<double>(sampled->second) - others_ns, most_ns(levels.size() - 1));
  if (ns - account.memory_ns < least_share * account.time_ns) return account;

  analysis::Demand& latency = account.demands[analysis::Limit::memory_latency];
  std::size_t level = 0;
  while (most_ns(level) < ns) ++level;
  latency = {ns,
             fmt::format("{} of its time was sampled at accesses with irregular addresses. That is "
                         "{} ns for each of {} misses that no prefetcher can foresee.",
                         format(100 * static_cast<double>(sampled->second) / account.time_ns,
                                Unit::percent),
                         format(ns / misses, Unit::number), format(misses, Unit::count)),
             std::max(latency.level.value_or(levels[level]), levels[level])};
  return analysis::account_for(account.time_ns, std::move(account.demands));
}

}  // namespace eaves::views
