// The events of a result (trace/), in the terms of its Model: a place's context is a ContextId, and
// its function, owner and regions are CodeIds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/analysis.hpp"
#include "views/model/model.hpp"
#include "views/report.hpp"

namespace eaves::views {

struct Events {
  trace::Trace trace;
  trace::Analysis analysis;
  // The share of their lives in which the compared threads were ready to run, but had no core.
  double crowding = 0;

  [[nodiscard]] bool is_crowded() const { return crowding >= 0.1; }
};

// What one function caused in one pattern, over all who waited for it.
struct CauseSum {
  trace::Pattern pattern;
  CodeId function;  // none if it is unknown
  bool is_in_runtime = false;
  double ns = 0;
  double blocked_ns = 0;  // the part in which the late one was in a system call
  bool is_estimated = false;
  const trace::WaitSum* greatest = nullptr;
  std::vector<std::uint32_t> late;  // ranks or, for the patterns of OpenMP, threads; in order
};

// The greatest comes first. With `by_remedy`, the three patterns of MPI count as one, and so do
// all waits in one function for a lock, under their greatest cause.
std::vector<CauseSum> causes_of(const Model& model, bool by_remedy = false);

constexpr bool is_of_mpi(trace::Pattern pattern) { return pattern <= trace::Pattern::collective; }
std::string pattern_name(trace::Pattern pattern);
std::string group_name(trace::Place::Group group);

// Such as "rank 3", "rank 3 thread 1" or "thread 1".
std::string lane_name(const Model& model, trace::LaneId id);
// Such as "ranks 0-2" or "thread 1", or nothing if they are unknown.
std::string late_ones(const CauseSum& cause);

// Says why a view of events is empty, or which of its figures to doubt.
std::vector<std::string> event_notes(const Model& model);

// These two are for the summary of a parallel run. They are empty for any other.
Section efficiency_section(const Model& model);
Section top_waits(const Model& model);

// The five efficiencies of the POP centre, in the order of `keys`.
struct PopFigures {
  static constexpr std::array<std::string_view, 5> keys{
      "parallel_efficiency", "load_balance", "communication_efficiency", "serialisation_efficiency",
      "transfer_efficiency"};

  explicit PopFigures(const trace::Efficiency& row);

  std::array<double, keys.size()> values;
};

}  // namespace eaves::views
