#include "views/merge/merger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "profile/probe_share.hpp"
#include "views/dependences/verdicts.hpp"
#include "views/limits/experiments.hpp"
#include "views/limits/sampled_misses.hpp"
#include "views/merge/notes.hpp"
#include "views/model/access_model.hpp"
#include "views/units.hpp"

namespace eaves::views {
namespace {

using profile::Profile;
using profile::Tally;

Cost flops_of(const profile::Mix& mix, isa::FlopRule rule) {
  if (!isa::is_flop(mix.kind.operation, rule)) return {};
  Cost cost{.flop = mix.operations};
  switch (mix.kind.precision) {
    case isa::Precision::dual: cost.flop_dp = mix.operations; break;
    case isa::Precision::single: cost.flop_sp = mix.operations; break;
    case isa::Precision::half:
    case isa::Precision::bf16: cost.flop_half = mix.operations; break;
    default: break;
  }
  return cost;
}

}  // namespace

Merger::Merger(const MergeOptions& options)
    : tree_(model_, options.grouping), events_(model_, options.events) {
  model_.flop_rule = options.flop_rule;
  model_.major_groups = options.grouping.major;
  model_.member_kind = options.members;
}

void Merger::add(const Profile& profile, const std::filesystem::path& events) {
  add_run(profile);
  const Placement placement = tree_.place(profile);
  add_counts(profile, placement);
  add_threads(profile, placement);
  add_source(profile, placement);
  add_traffic(profile, placement);
  merge_experiments(model_, profile, placement);
  merge_sampled_misses(model_, profile, placement);
  merge_accesses(model_, profile, placement);
  merge_dependences(model_, profile, placement);
  events_.add(profile, placement, events);
}

void Merger::add_run(const Profile& profile) {
  const profile::Run& run = profile.run;
  profile::Run& all = model_.run;
  if (model_.ranks++ == 0) {
    all = run;
    model_.machine = profile.machine;
    if (model_.member_kind == Members::automatic) {
      model_.member_kind = run.world_size > 1 || !run.job.empty() ? Members::rank : Members::thread;
    }
  }
  if (model_.roofs.empty()) model_.roofs = profile.roofs;
  if (!model_.constants.are_measured()) model_.constants = profile.constants;
  all.cpus = std::max(all.cpus, run.cpus);
  all.started = std::min(all.started, run.started);
  all.elapsed_ns = std::max(all.elapsed_ns, run.elapsed_ns);
  all.world_size = std::max(all.world_size, run.world_size);
  // A failure that somebody saw says more than an end that nobody saw, and that more than success.
  if (all.exit_code <= 0 && run.exit_code != 0) all.exit_code = run.exit_code;
  all.complete = all.complete && run.complete;
  for (const std::string& note : run_notes(profile)) {
    std::vector<std::uint32_t>& ranks = ranks_by_note_[note];
    if (ranks.empty()) note_order_.push_back(note);
    if (ranks.empty() || ranks.back() != run.rank) ranks.push_back(run.rank);
  }

  hosts_.insert(run.host);
  std::set<std::int32_t> pids;
  for (const profile::Thread& thread : profile.threads) pids.insert(thread.pid);
  model_.processes += std::ssize(pids);
  model_.threads += std::ssize(profile.threads);
}

void Merger::add_counts(const Profile& profile, const Placement& placement) {
  own_dense_.reserve(profile.nodes.size());
  for (const Tally& tally : profile.tallies) {
    const ContextId id = placement.contexts[tally.node];
    const Cost cost = cost_of(tally);
    own_dense_[id] += DenseCost(cost);
    if (const SparseCost rest(cost); rest != SparseCost()) own_sparse_[id] += rest;
    model_.overhead_ns += tally.cpu_ns - cost.cpu_ns;
    if (placement.folded[tally.node]) continue;
    model_[id].calls += tally.calls;
    model_[id].iterations += tally.iterations;
  }
  for (const auto& [node, mix] : profile.mixes) {
    const ContextId id = placement.contexts[node];
    if (isa::is_flop(mix.kind.operation, model_.flop_rule)) {
      own_sparse_[id] += SparseCost(flops_of(mix, model_.flop_rule));
    }
    model_[id].own_mixes.add(mix);
    model_.mixes.add(mix);
  }
}

void Merger::add_threads(const Profile& profile, const Placement& placement) {
  const bool keep_shares = model_.member_kind != Members::none;
  eaves::Table<std::vector<const Tally*>, profile::Thread> by_thread(profile.threads.size());
  for (const Tally& tally : profile.tallies) {
    if (keep_shares || tally.cpu_ns != 0) by_thread[tally.thread].push_back(&tally);
  }
  // Mixes are not kept by thread, so they go with the first thread of a member that has them all.
  if (keep_shares && model_.member_kind != Members::thread && !profile.threads.empty()) {
    for (const auto& [node, mix] : profile.mixes) {
      own_parts_[placement.contexts[node]] += MemberCost(flops_of(mix, model_.flop_rule));
    }
  }
  const ThreadLoads loads = loads_of(profile);
  timeline_.begin_rank(profile.run.host);
  for (const profile::ThreadId thread : profile.threads.ids()) {
    timeline_.add_thread(placement, by_thread[thread]);
    if (loads[thread].is_idle) {
      ++model_.idle_threads;
      model_.idle_ns += loads[thread].wait_ns;
    }
    if (!keep_shares) continue;
    const MemberId member = member_for(profile, thread);
    if (model_.member_kind == Members::thread)
      model_.members[member].is_idle = loads[thread].is_idle;
    add_shares(member, by_thread[thread], placement);
  }
  if (model_.member_kind == Members::thread && model_.idle_threads != 0)
    find_idle_team_members(profile, placement, loads);
}

void Merger::find_idle_team_members(const Profile& profile, const Placement& placement,
                                    const ThreadLoads& loads) {
  const auto has_run = [](const Tally& tally) {
    return tally.instructions != 0 || tally.cpu_ns != 0;
  };
  eaves::Table<std::uint8_t, profile::Node> is_worked_in(profile.nodes.size());
  for (const Tally& tally : profile.tallies) {
    if (!loads[tally.thread].is_idle && has_run(tally)) is_worked_in[tally.node] = 1;
  }
  for (const Tally& tally : profile.tallies) {
    if (!loads[tally.thread].is_idle || !has_run(tally) || is_worked_in[tally.node] == 0) continue;
    const ContextId context = placement.contexts[tally.node];
    const MemberId member = member_for(profile, tally.thread);
    model_[model_[model_[context].function].code].share_of(member).is_in_team = true;
  }
}

MemberId Merger::member_for(const Profile& profile, profile::ThreadId thread) {
  const profile::Run& run = profile.run;
  Member member{.rank = run.rank, .host = run.host};
  switch (model_.member_kind) {
    case Members::rank: member.name = fmt::format("rank {}", run.rank); break;
    case Members::thread:
      member.thread = profile.threads[thread];
      member.name = fmt::format("thread {}", thread.index);
      if (run.world_size > 1) member.name = fmt::format("rank {} {}", run.rank, member.name);
      break;
    default: member.name = joined_member_name(model_.member_kind, run.host);
  }
  const auto [at, is_new] = members_.try_emplace(member.name);
  if (is_new) at->second = model_.members.add(std::move(member));
  return at->second;
}

void Merger::add_shares(MemberId member, Tallies tallies, const Placement& placement) {
  own_parts_.reserve(model_.contexts.size());
  for (const Tally* tally : tallies) {
    const ContextId id = placement.contexts[tally->node];
    own_parts_[id] += MemberCost(cost_of(*tally));
    Code& code = model_[model_[id].code];
    if (!code.is_loop() && !placement.folded[tally->node]) {
      code.share_of(member).calls += tally->calls;
    }
  }
  attribute(model_, own_parts_, [&]<typename Row>(Id<Row> id, Extent extent, const auto& part) {
    if constexpr (std::is_same_v<Row, Code>) {
      if (model_[id].is_loop() || extent == Extent::loopless) return;
      Share& share = model_[id].share_of(member);
      (extent == Extent::self ? share.self : share.total) += part;
    }
  });
}

void Merger::add_source(const Profile& profile, const Placement& placement) {
  const bool advisor = model_.flop_rule == isa::FlopRule::advisor;
  for (const profile::Line& line : profile.lines) {
    const LineCost cost({.cpu_ns = profile::program_ns(line),
                         .flop = advisor ? line.advisor_flop : line.flop,
                         .bytes = line.bytes,
                         .instructions = line.instructions});
    const std::pair own(placement(line.location), placement.functions[line.function]);
    model_.lines[own] += cost;
    model_.user_lines[line.user_function ? std::pair(placement(line.user_location),
                                                     placement.functions[line.user_function])
                                         : own] += cost;
  }
  for (const profile::Excerpt& excerpt : profile.excerpts) {
    model_.excerpts.try_emplace(placement(excerpt.location), excerpt.text);
  }
  for (const profile::Producer& row : profile.producers)
    model_.producers.try_emplace({placement(row.module), row.offset}, row.text);
  for (const profile::Disassembly& row : profile.disassembly) {
    const auto [at, is_new] = model_.disassembly.try_emplace({placement(row.module), row.offset});
    if (is_new) {
      at->second = {placement.functions[row.function],
                    row.loop ? placement.loops[row.loop] : CodeId{}, placement(row.location),
                    row.text, row.bytes};
    }
    at->second.is_on_chain |= row.is_on_chain;
    at->second.executions += row.executions;
    at->second.cpu_ns += profile::program_ns(row);
  }
}

void Merger::add_traffic(const Profile& profile, const Placement& placement) {
  const Members members = model_.member_kind;
  model_.mpi.add(profile, members != Members::none);
  for (const profile::FunctionId id : profile.functions.ids()) {
    if (!profile.functions[id].is_mpi) continue;
    Code& code = model_[placement.functions[id]];
    code.is_mpi = code.kind == Code::Kind::function;
  }
  const bool has_share = members != Members::none && members != Members::thread;
  const MemberId member =
      has_share && !profile.traffic.empty() ? member_for(profile, {}) : MemberId{};
  for (const profile::NodeMessages& row : profile.traffic) {
    const ContextId id = placement.contexts[row.node];
    own_sparse_[id] += SparseCost(cost_of(row.volume));
    if (member) model_[model_[id].code].share_of(member).mpi_bytes += row.volume.bytes;
  }
}

void Merger::finish_notes() {
  profile::Run& run = model_.run;
  run.complete = run.complete && gaps_.empty();
  run.notes = std::move(gaps_);
  for (const std::string& note : note_order_) {
    const std::vector<std::uint32_t>& ranks = ranks_by_note_[note];
    const bool of_all = ranks.size() == model_.ranks;
    run.notes.push_back(of_all ? note : fmt::format("{}: {}", rank_list(ranks), note));
  }
  for (std::string& note : source_notes(model_.files)) run.notes.push_back(std::move(note));
}

Model Merger::finish() && {
  timeline_.flush();
  attribute(model_, own_sparse_, [&](auto id, Extent extent, const SparseCost& part) {
    cost_at(model_, id, extent) += part.cost();
  });
  attribute(model_, own_dense_, [&]<typename Row>(Id<Row> id, Extent extent, const auto& part) {
    if constexpr (std::is_same_v<Row, Code>) {
      cost_at(model_, id, extent) += part.cost();
    } else {
      (extent == Extent::total ? model_[id].dense_total : model_[id].dense_self) += part;
    }
  });
  for (const Context& context : model_.contexts) {
    model_[context.code].calls += context.calls;
    model_[context.code].iterations += context.iterations;
  }
  for (const Code& code : model_.codes) {
    if (code.is_loop()) continue;
    Cost cost = code.self;
    if (code.is_overhead()) {
      model_.overhead_ns += std::exchange(cost.cpu_ns, 0);
      cost.wait_ns = cost.samples = 0;
    }
    model_.total += cost;
  }
  model_.hosts = hosts_.size();
  tree_.name_overloads();
  tree_.spread_marks();
  finish_notes();
  events_.finish();
  return std::move(model_);
}

}  // namespace eaves::views
