// The rule on work that is shared unevenly between ranks or threads.
#include <fmt/core.h>

#include <algorithm>

#include "views/advice/rules.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

// The busiest member has to exceed the mean by this fraction.
constexpr double least_excess = 0.2;

// Instructions of each member, without those of MPI and OpenMP, which spin while they wait.
using Loads = eaves::Table<std::int64_t, Member>;

// Returns the members that should share a function's work: all ranks, or the threads that ran it,
// if they are of one process and ran side by side. It is empty if there is nobody to share with.
std::vector<MemberId> team_of(const Model& model, const Code& function) {
  std::vector<MemberId> team;
  if (model.member_kind != Members::thread) {
    for (const MemberId id : model.members.ids()) team.push_back(id);
    return team;
  }
  for (const Share& share : function.shares) {
    if (share.self.cost().instructions != 0 && model.takes_part(share))
      team.push_back(share.member);
  }
  const auto is_stranger = [&](MemberId id) {
    return model.members[id].thread.pid != model.members[team.front()].thread.pid;
  };
  const std::size_t at_once = function.self.timing.threads;
  const bool is_team =
      at_once > 1 && team.size() <= 2 * at_once && std::ranges::none_of(team, is_stranger);
  return is_team ? team : std::vector<MemberId>{};
}

Verdict imbalance(const Model& model, CodeId id, const Loads& loads) {
  const Code& function = model[id];
  const std::vector<MemberId> team = team_of(model, function);
  if (team.size() < 2) return {};
  const Share& busiest = *std::ranges::max_element(
      function.shares, {}, [](const Share& share) { return share.self.cost().instructions; });
  const std::int64_t most = busiest.self.cost().instructions;
  const std::int64_t mean = function.self.instructions / std::ssize(team);
  // The others may have been busy with other functions meanwhile.
  std::int64_t team_load = 0;
  for (const MemberId member : team) team_load += loads[member];
  const std::int64_t excess =
      std::min(most - mean, loads[busiest.member] - team_load / std::ssize(team));
  if (ratio(excess, mean) < least_excess) return {};

  const bool of_threads = model.member_kind == Members::thread;
  const char* members = of_threads                           ? "threads"
                        : model.member_kind == Members::node ? "nodes"
                                                             : "ranks";
  const std::int64_t busiest_ns =
      std::min(busiest.self.cost().cpu_ns, model.elapsed_ns(function.self));
  return Finding{
      .rule = "imbalance",
      .finding = fmt::format("The work is shared unevenly between {}.", members),
      .evidence = fmt::format("Of {} {}, {} ran {} of its instructions, which is {} the mean.",
                              team.size(), members, model.members[busiest.member].name,
                              percent_of(most, function.self.instructions),
                              format(ratio(most, mean), Unit::ratio)),
      .suggestion = of_threads ? "Deal the work out in smaller pieces, as with OpenMP's "
                                 "schedule(dynamic) or schedule(static, N)."
                               : "Divide the problem by the cost of its parts, not by their number "
                                 "or size. --view balance shows each one's share.",
      .next_view = "balance",
      .code = id,
      .location = function.location,
      .elapsed_ns = busiest_ns,
      .gain_ns = static_cast<double>(busiest_ns) * ratio(excess, most)};
}

}  // namespace

std::vector<Finding> imbalances(const Model& model, const Ownership& ownership) {
  if (model.members.size() < 2) return {};
  Loads loads(model.members.size());
  std::vector<CodeId> functions;
  for (const CodeId id : model.codes.ids()) {
    const Code& code = model[id];
    if (code.shares.empty() || code.self.cpu_ns == 0) continue;
    const bool is_own = is_application(model, code);
    // A library shares its work out between threads by itself, but not between ranks.
    const bool of_threads = model.member_kind == Members::thread;
    if (of_threads ? ownership.is_users(code) : is_own) functions.push_back(id);
    if (!is_own && !model.module_name(code.module).starts_with("libm.")) continue;
    for (const Share& share : code.shares) loads[share.member] += share.self.cost().instructions;
  }
  std::vector<Finding> findings;
  for (const CodeId id : functions) {
    if (Verdict verdict = imbalance(model, id, loads)) findings.push_back(std::move(*verdict));
  }
  return findings;
}

}  // namespace eaves::views::advising
