// The demands of the kernel, which are sampled, and those that follow from tracing.
#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"
#include "views/limits/accounts.hpp"
#include "views/limits/memory_demands.hpp"
#include "views/model/stall_model.hpp"
#include "views/reports/dots.hpp"
#include "views/units.hpp"

namespace eaves::views {
namespace {

using analysis::Demand;

std::string count_text(std::int64_t count) {
  return format(static_cast<double>(count), Unit::count);
}

Demand fault_demand(const Model& model, CodeId id, const KernelTime& kernel) {
  if (kernel.fault_ns == 0) return {};
  const std::string source =
      source_text(model, main_source(model, id, StallKind::page_fault), "in");
  return {
      static_cast<double>(kernel.fault_ns),
      fmt::format("The kernel spends {} on about {} page faults{}. {}", time_text(kernel.fault_ns),
                  count_text(kernel.faults), source.empty() ? "" : ", most of them" + source,
                  2 * kernel.refault_ns > kernel.fault_ns
                      ? "The program keeps giving memory back, and touching new pages."
                      : "It touches that memory for the first time.")};
}

Demand call_demand(const KernelTime& kernel) {
  if (kernel.call_ns == 0) return {};
  return {static_cast<double>(kernel.call_ns),
          fmt::format("The kernel spends {} of CPU time on its system calls.",
                      time_text(kernel.call_ns))};
}

Demand branch_demand(const Model& model, CodeId id, const profile::Stalls& stalls) {
  if (stalls.mispredictions == 0) return {};
  const auto count = static_cast<double>(stalls.mispredictions);
  const double ns = count * model.constants.misprediction_ns +
                    static_cast<double>(stalls.resolve_cycles) * model.constants.cycle_ns;
  const std::string source =
      source_text(model, main_source(model, id, StallKind::misprediction), "");
  std::string evidence = fmt::format(
      "A model of the branch predictor gets {} of its {} branches wrong{}; each costs {} ns.",
      percent_of(stalls.mispredictions, stalls.branches), count_text(stalls.branches),
      source.empty() ? "" : ", most of them" + source, format(ns / count, Unit::number));
  if (2 * stalls.exit_mispredictions > stalls.mispredictions)
    evidence += " They are mainly the exits of a loop whose number of trips varies.";
  return {ns, std::move(evidence)};
}

Demand sharing_demand(const Model& model, CodeId id, const profile::Stalls& stalls) {
  const std::int64_t transfers = stalls.false_transfers + stalls.true_transfers;
  if (transfers == 0) return {};
  const bool is_false = stalls.false_transfers > stalls.true_transfers;
  const double transfer_ns =
      std::max(model.constants.line_transfer_ns, model.constants.levels[1].latency_ns);
  const StallKind kind = is_false ? StallKind::false_sharing : StallKind::true_sharing;
  return {
      static_cast<double>(transfers) * transfer_ns,
      fmt::format("Threads write to a cache line that another one is using{}. They use {} bytes "
                  "of it, so this is {} sharing. Up to {} accesses have to fetch the line from "
                  "another core, in {} ns each.",
                  source_text(model, main_source(model, id, kind), "in"),
                  is_false ? "different" : "the same", is_false ? "false" : "true",
                  count_text(transfers), format(transfer_ns, Unit::number))};
}

}  // namespace

void add_stall_demands(const Model& model, CodeId id, Demands& demands) {
  const profile::Stalls stalls = stalls_of(model, id);
  demands[Limit::page_faults] = fault_demand(model, id, stalls.kernel);
  demands[Limit::system_calls] = call_demand(stalls.kernel);
  demands[Limit::branches] = branch_demand(model, id, stalls);
  demands[Limit::sharing] = sharing_demand(model, id, stalls);
  if (!model.access.tracing.has_other_caches) add_memory_demands(model, id, stalls, demands);
}

}  // namespace eaves::views
