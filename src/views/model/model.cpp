#include "views/model/model.hpp"

#include <algorithm>

#include "profile/names.hpp"

namespace eaves::views {
namespace {

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

void Mixes::add(const profile::Mix& mix) {
  const auto at = std::ranges::lower_bound(*this, mix.kind, {}, &profile::Mix::kind);
  if (at == end() || at->kind != mix.kind) {
    insert(at, mix);
    return;
  }
  at->instructions += mix.instructions;
  at->operations += mix.operations;
  at->masked_lanes += mix.masked_lanes;
  at->active_lanes += mix.active_lanes;
}

Mixes& Mixes::operator+=(const Mixes& other) {
  for (const profile::Mix& mix : other) add(mix);
  return *this;
}

std::string joined_member_name(Members kind, const std::string& host) {
  return kind == Members::node ? "node " + host : "all processes";
}

Share& Code::share_of(MemberId member) {
  if (shares.empty() || shares.back().member < member) return shares.emplace_back(Share{member});
  if (shares.back().member == member) return shares.back();
  const auto at = std::ranges::lower_bound(shares, member, {}, &Share::member);
  return at->member == member ? *at : *shares.insert(at, Share{member});
}

bool Model::has_measured(const Metric& metric) const {
  return (run.counted || !metric.has(Metric::needs_counts)) &&
         (run.timed || !metric.has(Metric::needs_times)) &&
         (mpi.any || !metric.has(Metric::needs_mpi));
}

TimedCost Model::self_of(ContextId id) const {
  TimedCost self = contexts[id].extras ? extras[contexts[id].extras.index].self : TimedCost{};
  self += contexts[id].dense_self.cost();
  return self;
}

TimedCost Model::total_of(ContextId id) const {
  TimedCost total = contexts[id].extras ? extras[contexts[id].extras.index].total : TimedCost{};
  total += contexts[id].dense_total.cost();
  return total;
}

ContextId Model::caller_of(ContextId id) const {
  const ContextId parent = contexts[id].parent;
  return parent ? contexts[parent].function : ContextId{};
}

profile::Runtime Model::runtime_of(const Code& code) const {
  if (!code.module) return code.is_mpi ? profile::Runtime::mpi : profile::Runtime::system;
  const Code& function = codes[code.function];
  if (function.is_mpi) return profile::Runtime::mpi;
  return profile::runtime_of(function.bare_name, modules[code.module]);
}

std::vector<std::string> Model::path_of(ContextId id) const {
  std::vector<std::string> path;
  for (ContextId at = contexts[id].function; at; at = caller_of(at)) {
    path.push_back(codes[contexts[at].code].name);
  }
  std::ranges::reverse(path);
  return path;
}

std::string Model::module_name(profile::ModuleId id) const {
  return id ? base_name(modules[id].path) : "";
}

std::string Model::place(Location location) const { return profile::place_of(files, location); }

std::uint32_t Model::hosts_of(const Timing& timing) const {
  return std::max(1U, std::min(hosts, timing.hosts));
}

std::int64_t Model::elapsed_ns(const TimedCost& cost) const {
  // More threads than CPUs take turns, so the busiest of them was not the only one to take time.
  const std::int64_t cpus = std::int64_t{run.cpus} * hosts_of(cost.timing);
  const std::int64_t crowded = cpus == 0 ? 0 : std::min(cost.cpu_ns / cpus, run.elapsed_ns);
  return std::max(cost.timing.elapsed_ns, crowded);
}

}  // namespace eaves::views
