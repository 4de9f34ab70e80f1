// The efficiencies of the POP centre, for the whole run and for each named region. They compare the
// ranks of an MPI job or, without MPI, the threads of OpenMP.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "trace/causes.hpp"

namespace eaves::trace {

struct Efficiency {
  std::uint32_t region = no_function;  // none for the whole run
  std::size_t members = 0;
  double time = 0;
  double ideal_time = 0;  // on a network, or with a runtime, that costs nothing
  // A member's useful time is what it spends outside MPI or OpenMP, and not idle.
  double mean_useful_time = 0;
  double most_useful_time = 0;
  bool is_estimated = false;  // said of the ideal time

  // These are known if there are threads of OpenMP. The first is the share of the time outside MPI
  // in which a rank was in no parallel region. The second is the threads' mean useful time, as a
  // share of the ranks'.
  std::optional<double> serial_fraction;
  std::optional<double> thread_efficiency;
};

// The lanes that are compared: one for each rank, or the threads of OpenMP. A run that is not
// parallel has none.
std::vector<LaneId> members_of(const Trace& trace);

class Efficiencies {
 public:
  explicit Efficiencies(const Trace& trace) : trace_(trace), lanes_(trace.lanes.size()) {}

  void add(const Call& call);

  // The whole run comes first, and then the regions, the longest first.
  [[nodiscard]] std::vector<Efficiency> finish(const std::vector<WaitSum>& waits) const;

 private:
  // What an ideal network would save.
  struct Savings {
    std::int64_t so_far = 0;
    std::int64_t since_region_change = 0;
    std::map<std::uint32_t, std::int64_t> by_region;
  };

  [[nodiscard]] Efficiency efficiency_of(std::uint32_t region, const std::vector<LaneId>& members,
                                         const std::vector<WaitSum>& waits) const;

  const Trace& trace_;
  Table<Savings, Lane> lanes_;
};

}  // namespace eaves::trace
