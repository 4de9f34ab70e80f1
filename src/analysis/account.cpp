#include "analysis/account.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace eaves::analysis {
namespace {

// Core and memory overlap as a norm of this order: two equal demands take 1.19 times as long as
// one, and a demand of half the other's length adds 2%.
constexpr double overlap_order = 4;
// A chain or the divider is the limit only if the copy is this much slower with it than without.
constexpr double least_core_excess = 1.25;
// Sampled times and timed copies differ by up to this share for no reason in the program.
constexpr double measurement_error = 0.2;
// Memory's constants were measured at another time, and vary this much with the machine's load.
constexpr double memory_error = 0.7;

constexpr std::array core_limits{Limit::throughput, Limit::divider, Limit::dependency_chain};

double overlapped(double core, double memory) {
  return std::pow(std::pow(core, overlap_order) + std::pow(memory, overlap_order),
                  1 / overlap_order);
}

// The kernel's time and spinning are sampled. All other demands are derived.
double sampled_ns(const Demands& demands) {
  return demands[Limit::page_faults].ns + demands[Limit::system_calls].ns +
         demands[Limit::waiting].ns;
}

double derived_ns(const Demands& demands) {
  return demands[Limit::branches].ns + demands[Limit::sharing].ns +
         overlapped(demands.core_ns(), demands.memory_ns());
}

// Cuts each demand down to the time that is left for it, and returns the time of the derived ones.
double cut_to_fit(Demands& demands, double time_ns) {
  const auto cut = [&](Limit limit, double most) {
    return demands[limit].ns = std::clamp(demands[limit].ns, 0.0, std::max(most, 0.0));
  };
  double left = time_ns;
  for (const Limit limit : {Limit::page_faults, Limit::system_calls, Limit::waiting})
    left -= cut(limit, left);
  // The copies keep their proportions, since those tell what limits the core.
  const double fit = demands.core_ns() > left ? left / demands.core_ns() : 1;
  for (const Limit limit : core_limits) demands[limit].ns *= fit;
  for (const Limit limit : {Limit::bandwidth, Limit::memory_latency}) cut(limit, left);
  // A timed copy is surer than a model, so stalls get only the time that the copy leaves.
  const double branches = cut(Limit::branches, left - demands.core_ns());
  // The demand of sharing is an upper bound, so it comes last.
  cut(Limit::sharing, left - branches - overlapped(demands.core_ns(), demands.memory_ns()));
  return left;
}

Limit longer_of(const Demands& demands, Limit one, Limit other) {
  return demands[other].ns > demands[one].ns ? other : one;
}

Limit core_limit_of(const Demands& demands) {
  const double throughput = demands[Limit::throughput].ns;
  const double divider = demands[Limit::divider].ns;
  if (demands[Limit::dependency_chain].ns > least_core_excess * std::max(divider, throughput))
    return Limit::dependency_chain;
  return divider > least_core_excess * throughput ? Limit::divider : Limit::throughput;
}

}  // namespace

double Demands::core_ns() const {
  double most = 0;
  for (const Limit limit : core_limits) most = std::max(most, (*this)[limit].ns);
  return most;
}

double Demands::memory_ns() const {
  return std::max((*this)[Limit::bandwidth].ns, (*this)[Limit::memory_latency].ns);
}

void Demands::set_core(double ns) {
  for (const Limit limit : core_limits) (*this)[limit].ns = ns;
}

Account account_for(double time_ns, Demands demands) {
  const double left = cut_to_fit(demands, time_ns);
  const double fit = derived_ns(demands) > left ? left / derived_ns(demands) : 1;
  const double both = overlapped(demands.core_ns(), demands.memory_ns());
  const double core_share = both > 0 ? std::pow(demands.core_ns() / both, overlap_order) : 0;
  const double core = fit * both * core_share;
  const double memory = fit * both - core;
  const double sharing = fit * demands[Limit::sharing].ns;

  Account account{.time_ns = time_ns,
                  .kernel_ns = demands[Limit::page_faults].ns + demands[Limit::system_calls].ns,
                  .core_ns = core + demands[Limit::waiting].ns,
                  .branch_ns = fit * demands[Limit::branches].ns,
                  .memory_ns = memory + sharing,
                  .unexplained_ns = std::max(left - derived_ns(demands), 0.0)};
  const Limit of_memory = sharing > memory
                              ? Limit::sharing
                              : longer_of(demands, Limit::bandwidth, Limit::memory_latency);
  const std::array<std::pair<double, Limit>, 5> parts{
      {{account.kernel_ns, longer_of(demands, Limit::page_faults, Limit::system_calls)},
       {core, core_limit_of(demands)},
       {account.branch_ns, Limit::branches},
       {account.memory_ns, of_memory},
       {demands[Limit::waiting].ns, Limit::waiting}}};
  if (account.unexplained_ns < time_ns / 2) account.limit = std::ranges::max(parts).second;
  account.demands = std::move(demands);
  return account;
}

double Account::attainable_ns() const {
  const double core = demands[Limit::divider].ns;
  return core > 0 ? std::max(core, demands[Limit::bandwidth].ns) : 0;
}

Limit Account::core_limit() const { return core_limit_of(demands); }

double Account::saved_by(const Demands& changed) const {
  const double derived = derived_ns(demands);
  if (!(time_ns > 0)) return 0;
  const double left = time_ns - sampled_ns(demands);
  const double error =
      std::min(unexplained_ns, std::max(measurement_error * derived, memory_error * memory_ns));
  const double stays = unexplained_ns - error;
  const double scale = derived > 0 ? derived_ns(changed) / derived : 0;
  return std::max(1 - (sampled_ns(changed) + (left - stays) * scale + stays) / time_ns, 0.0);
}

double Account::saved_by_scaling(Limit which, double factor) const {
  Demands changed = demands;
  changed[which].ns *= factor;
  return saved_by(changed);
}

double Account::saved_with_core(double ns) const {
  Demands changed = demands;
  changed.set_core(ns);
  return saved_by(changed);
}

}  // namespace eaves::analysis
