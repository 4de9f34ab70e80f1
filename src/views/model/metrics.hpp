// The metrics: what is measured in a calling context, and adds up by plain sums over contexts,
// threads and ranks.
//
// The table below is their only definition. The model adds costs by it (cost.hpp), the views make
// their columns from it (metric_columns.hpp), and the exports and the page take their lists from
// it. docs/contributing.md says how to add a metric.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "profile/probe_share.hpp"
#include "profile/profile.hpp"
#include "views/units.hpp"

namespace eaves::views {

// A value of each metric.
struct Cost {
  std::int64_t cpu_ns = 0;
  std::int64_t wait_ns = 0;
  std::int64_t samples = 0;
  std::int64_t flop = 0;
  std::int64_t flop_dp = 0;
  std::int64_t flop_sp = 0;
  std::int64_t flop_half = 0;  // FP16 and BF16
  std::int64_t bytes = 0;      // read and written
  std::int64_t bytes_written = 0;
  std::int64_t instructions = 0;
  std::int64_t mpi_bytes = 0;  // as in Volume
  std::int64_t mpi_bytes_sent = 0;
  std::int64_t mpi_bytes_received = 0;

  [[nodiscard]] std::int64_t bytes_read() const { return bytes - bytes_written; }
};
using CostField = std::int64_t Cost::*;

// The metrics that a tally stores. FLOPs come from the instruction mixes instead.
inline Cost cost_of(const profile::Tally& tally) {
  return {.cpu_ns = profile::program_ns(tally),
          .wait_ns = tally.wait_ns,
          .samples = tally.samples,
          .bytes = tally.bytes_read + tally.bytes_written,
          .bytes_written = tally.bytes_written,
          .instructions = tally.instructions};
}

inline Cost cost_of(const Volume& volume) {
  return {.mpi_bytes = volume.bytes,
          .mpi_bytes_sent = volume.bytes_sent,
          .mpi_bytes_received = volume.bytes_received};
}

struct Metric {
  enum Trait : std::uint16_t {
    // What a result must have for the metric to be known. Otherwise its cells are null.
    needs_counts = 1 << 0,
    needs_times = 1 << 1,
    needs_mpi = 1 << 2,
    // The metric is estimated from time samples, so a comparison tests it for noise.
    sampled = 1 << 3,

    // The columns that a function, a loop or a context has.
    self_and_total = 1 << 4,  // self_KEY and total_KEY. The exports have these metrics too
    total_only = 1 << 5,      // KEY, which is the total
    also_self = 1 << 6,       // self_KEY beside that
    headline = 1 << 7,        // Callers and members have it too, and the page draws it as a bar.

    // The model's largest tables have room only for the metrics that ask for it (cost.hpp).
    dense = 1 << 8,  // Nearly every context has some of it.
    by_member = 1 << 9,
    by_line = 1 << 10,
  };

  std::string_view key;  // in CSV, JSON and the exports
  std::string_view title;
  std::string_view short_title;  // after "Self" or "Total"
  Unit unit;                     // seconds are kept as nanoseconds
  CostField field;
  unsigned traits = 0;

  [[nodiscard]] constexpr bool has(unsigned any) const { return (traits & any) != 0; }
};

inline constexpr auto metrics = [] {
  using enum Metric::Trait;
  constexpr unsigned everywhere = self_and_total | by_member | by_line;
  constexpr unsigned of_mpi = needs_counts | needs_mpi | total_only;
  return std::to_array<Metric>({
      {"time", "Time", "time", Unit::seconds, &Cost::cpu_ns,
       needs_times | sampled | everywhere | headline},
      {"wait_time", "Waiting", "waiting", Unit::seconds, &Cost::wait_ns,
       needs_times | needs_counts | total_only | also_self | by_member},
      {"samples", "Samples", "", Unit::count, &Cost::samples, sampled | by_member},
      {"flop", "FLOP", "FLOP", Unit::count, &Cost::flop, needs_counts | everywhere | headline},
      {"flop_dp", "DP FLOP", "", Unit::count, &Cost::flop_dp, needs_counts},
      {"flop_sp", "SP FLOP", "", Unit::count, &Cost::flop_sp, needs_counts},
      {"flop_half", "Half FLOP", "", Unit::count, &Cost::flop_half, needs_counts},
      {"bytes", "Bytes", "bytes", Unit::bytes, &Cost::bytes,
       needs_counts | everywhere | headline | dense},
      {"bytes_written", "Written", "", Unit::bytes, &Cost::bytes_written, needs_counts | dense},
      {"instructions", "Instructions", "instr.", Unit::count, &Cost::instructions,
       needs_counts | everywhere | dense},
      {"mpi_bytes", "MPI bytes", "", Unit::bytes, &Cost::mpi_bytes, of_mpi},
      {"mpi_bytes_sent", "MPI sent", "", Unit::bytes, &Cost::mpi_bytes_sent, of_mpi},
      {"mpi_bytes_received", "MPI received", "", Unit::bytes, &Cost::mpi_bytes_received, of_mpi},
  });
}();
static_assert(sizeof(Cost) == metrics.size() * sizeof(std::int64_t), "each field needs a row");

constexpr const Metric& metric_of(CostField field) {
  return *std::ranges::find(metrics, field, &Metric::field);
}

// A figure that is one column divided by another. It cannot be summed, and is worked out again
// from the sums of those two.
struct Quotient {
  std::string_view key;
  std::string_view title;
  Unit unit;
  std::string_view dividend;
  std::string_view divisor;
};
inline constexpr Quotient time_per_call{"self_time_per_call", "Self/call", Unit::seconds,
                                        "self_time", "calls"};
inline constexpr Quotient mean_trip_count{"mean_trip_count", "Trip count", Unit::count,
                                          "iterations", "calls"};
inline constexpr Quotient mean_message_bytes{"mean_bytes", "Mean size", Unit::bytes, "bytes",
                                             "messages"};

}  // namespace eaves::views
