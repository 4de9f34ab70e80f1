// The account of a hot row's CPU time: what each resource demands of it, and which one limits it.
//
// A demand is the time that the row would take if only that resource counted. Demands combine so:
//
//   time = kernel + waiting + branches + sharing + overlap(core, memory) + unexplained
//
// The core's demand is the longest of throughput, divider and dependency chain, and the memory's
// is the longer of bandwidth and latency. Core and memory work at the same time, so overlap() is
// little more than the longer of the two, and nearly all of it is booked to that one. Demands that
// add up to more than the measured time are scaled down. They are never scaled up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "machine/roofs.hpp"

namespace eaves::analysis {

enum class Limit : std::uint8_t {
  page_faults,
  system_calls,
  throughput,        // a copy of the code, with its chains cut and its divisions replaced
  divider,           // the same with its divisions
  dependency_chain,  // the copy as it is
  branches,
  bandwidth,
  memory_latency,
  sharing,
  waiting,
  unknown,  // has no demand
};
inline constexpr std::array<std::string_view, 11> limit_names{
    "page-faults", "system-calls",   "throughput", "divider", "dependency-chain", "branches",
    "bandwidth",   "memory-latency", "sharing",    "waiting", "unknown"};
constexpr std::string_view name_of(Limit limit) {
  return limit_names[static_cast<std::size_t>(limit)];
}

struct Demand {
  double ns = 0;                           // CPU time, summed over threads and ranks
  std::string evidence;                    // whole sentences
  std::optional<machine::Resource> level;  // of bandwidth and latency
};

class Demands {
 public:
  Demand& operator[](Limit limit) { return all_[static_cast<std::size_t>(limit)]; }
  const Demand& operator[](Limit limit) const { return all_[static_cast<std::size_t>(limit)]; }

  [[nodiscard]] double core_ns() const;
  [[nodiscard]] double memory_ns() const;
  // Replaces all three demands of the core.
  void set_core(double ns);

 private:
  std::array<Demand, limit_names.size()> all_;
};

struct Account {
  double time_ns = 0;  // measured. The five parts add up to it
  double kernel_ns = 0;
  double core_ns = 0;  // with spinning
  double branch_ns = 0;
  double memory_ns = 0;  // with sharing
  double unexplained_ns = 0;

  Limit limit = Limit::unknown;
  Demands demands;  // each cut down to what the measured time allows

  [[nodiscard]] std::optional<machine::Resource> level() const { return demands[limit].level; }
  // The least time that the row's own operations, loads and stores could take, with its data
  // coming from where they do. It is 0 if no copy was timed.
  [[nodiscard]] double attainable_ns() const;
  // Which of the core's three limits binds there, whether or not the core limits the row.
  [[nodiscard]] Limit core_limit() const;

  // These return the share of the row's time that a change saves, once the next limit has taken
  // over. What is unexplained stays, unless it is little enough to be an error of measurement.
  [[nodiscard]] double saved_by(const Demands& changed) const;
  // A factor of 0 removes the limit.
  [[nodiscard]] double saved_by_scaling(Limit which, double factor) const;
  [[nodiscard]] double saved_with_core(double ns) const;
};

Account account_for(double time_ns, Demands demands);

}  // namespace eaves::analysis
