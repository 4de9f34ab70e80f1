// Works out a row's FLOP rate and arithmetic intensity, and finds the roofs above it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views {

// Below this many time samples, chance moves a rate by more than a seventh.
inline constexpr std::int64_t enough_samples = 50;

std::optional<double> intensity_of(const Cost& cost);
std::optional<double> gflops_of(const Model& model, const TimedCost& cost);

// The precision of most of the FLOPs, of those that have roofs.
isa::Precision main_precision(const Cost& cost);

// The roofs for the threads and hosts that ran a row. There are none if those threads had more
// cores than the roofs were measured on.
std::vector<machine::Roof> roofs_over(const Model& model, const Timing& timing);

// "L1", or "DP 256-bit FMA".
std::string title_of(const machine::Roof& roof);

struct Ceiling {
  std::string name;
  double gflops = 0;
  bool scaled = false;
  machine::Roof::Kind kind = machine::Roof::Kind::compute;

  bool operator==(const Ceiling&) const = default;
};

struct Bounds {
  // The row cannot exceed this roof. It is the lower of the peak for the row's precisions and the
  // fastest memory at the row's intensity.
  Ceiling roof;
  // This is the lowest ceiling that is still above the row, of `roof` and the slower memory levels.
  Ceiling nearest;
};

// A row has no bounds if it has no FLOPs, or the result has no roofs for it.
std::optional<Bounds> bounds_of(const Model& model, const TimedCost& cost);

// No row can really be faster than its roof, so either the row's time or the roof is too low.
bool is_above_roof(const Model& model, const TimedCost& cost);
// Whether the row's rate rests on too few samples, or is above its roof.
bool is_uncertain(const Model& model, const TimedCost& cost);

}  // namespace eaves::views
