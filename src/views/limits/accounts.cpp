#include "views/limits/accounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "profile/ownership.hpp"
#include "views/limits/experiments.hpp"
#include "views/limits/sampled_misses.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {
namespace {

// Evidence for a demand of less than this share of the time is left out.
constexpr double least_evident_share = 0.25;

// A runtime's own code is hot only while it polls. Its copies and reductions have vector code or
// lie in the C library.
void add_waiting_demand(const Model& model, const Code& code, Demands& demands) {
  using profile::Runtime;
  const Runtime runtime = model.runtime_of(code);
  const TimedCost& dot = dot_of(code);
  if (runtime != Runtime::mpi && runtime != Runtime::openmp) return;
  if (dot.flop > dot.instructions / 100) return;
  demands[Limit::waiting] = {
      static_cast<double>(dot.cpu_ns),
      fmt::format("This is code of {}, which spins while it waits.",
                  runtime == Runtime::mpi ? "the MPI library" : "the OpenMP runtime")};
}

}  // namespace

bool has_account(const Model& model, CodeId id) {
  const Code& code = model[id];
  return model.run.timed && dot_of(code).cpu_ns != 0 && !code.is_region() && !code.is_overhead();
}

Account account_of(const Model& model, CodeId id) {
  Demands demands;
  add_core_demands(model, id, demands);
  add_stall_demands(model, id, demands);
  add_waiting_demand(model, model[id], demands);
  const auto time_ns = static_cast<double>(dot_of(model[id]).cpu_ns);
  return with_sampled_misses(model, id, analysis::account_for(time_ns, std::move(demands)));
}

std::string limit_text(const Account& account) {
  const std::optional<machine::Resource> level = account.level();
  if (!level) return std::string(name_of(account.limit));
  return fmt::format("{} {}", machine::Limit{*level}.name(),
                     account.limit == Limit::bandwidth ? "bandwidth" : "latency");
}

std::string evidence_of(const Account& account) {
  std::vector<std::string> sentences;
  const auto add = [&](const std::string& text) {
    if (!text.empty() && std::ranges::count(sentences, text) == 0) sentences.push_back(text);
  };
  if (account.limit == Limit::unknown && account.time_ns > 0) {
    add(fmt::format("Nothing that was measured explains {} of its time.",
                    format(100 * account.unexplained_ns / account.time_ns, Unit::percent)));
  }
  add(account.demands[account.limit].evidence);
  for (std::size_t i = 0; i < analysis::limit_names.size(); ++i) {
    const analysis::Demand& demand = account.demands[static_cast<Limit>(i)];
    if (demand.ns >= least_evident_share * account.time_ns) add(demand.evidence);
  }
  return join(sentences, " ");
}

}  // namespace eaves::views
