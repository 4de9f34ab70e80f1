// Rules on how well a loop fills the CPU's vectors.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.hpp"
#include "views/advice/rules.hpp"
#include "views/model/rates.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

using analysis::Arithmetic;
using analysis::Remainder;
using isa::Width;

// With fewer trips than this, there is nothing to fill a vector with.
constexpr double fewest_trips = 8;
// No compiler's vector loop leaves more elements over.
constexpr double most_remainder_trips = 64;

Arithmetic main_arithmetic_of(const Subject& subject) {
  return analysis::main_arithmetic_of(subject.mixes, subject.model.flop_rule);
}

// In a loop that mostly does something else, faster arithmetic is of little use. Half of the FLOPs
// will do, since a compiler may multiply in vectors and then add the products one by one.
bool is_arithmetic_loop(const Subject& subject, const Arithmetic& arithmetic) {
  return subject.is_innermost() && subject.mean_trips() >= fewest_trips &&
         ratio(arithmetic.flop, subject.dot.flop) >= 0.45 &&
         ratio(arithmetic.instructions, subject.dot.instructions) >= 0.1;
}

struct Widening {
  Width width;
  double speed_up;
};

// The roofs decide which width is best, since a CPU may split its widest vectors into two halves.
std::optional<Widening> widening_of(const Subject& subject, Width from) {
  const std::vector<machine::Roof> roofs = machine::roofs_for(subject.model.roofs, 1);
  const auto rate = [&](Width width) {
    const machine::Limit adds{machine::Resource::add, width};
    const auto roof = std::ranges::find_if(roofs, [&](const machine::Roof& each) {
      return each.limit == adds && each.precision == main_precision(subject.dot);
    });
    return roof == roofs.end() ? 0 : roof->value;
  };
  constexpr double worthwhile = 1.3;
  std::optional<Widening> best;
  for (const Width width : {Width::v128, Width::v256, Width::v512}) {
    if (width <= from || !(rate(from) > 0)) continue;
    const double speed_up = rate(width) / rate(from);
    if (speed_up >= worthwhile * (best ? best->speed_up : 1)) best = {width, speed_up};
  }
  return best;
}

Remainder remainder_of(const Subject& loop) {
  std::vector<const analysis::Listing*> versions;
  versions.reserve(loop.versions.size());
  for (const Subject* version : loop.versions) versions.push_back(&version->listing);
  return analysis::remainder_of(loop.listing, versions,
                                loop.outer ? &loop.outer->listing : nullptr);
}

bool is_part_of_short_vector_loop(const Subject& loop) {
  if (loop.mean_trips() >= most_remainder_trips || loop.versions.empty()) return false;
  const Remainder split = remainder_of(loop);
  return ratio(split.left_over, split.operations) > 0.1;
}

}  // namespace

Verdict scalar_loop(const Subject& subject) {
  const Arithmetic arithmetic = main_arithmetic_of(subject);
  if (arithmetic.width != Width::scalar || !is_arithmetic_loop(subject, arithmetic)) return {};
  if (is_part_of_short_vector_loop(subject)) return {};
  // Should the result have no roofs, every supported CPU has 128-bit vectors.
  const Widening wide = widening_of(subject, Width::scalar).value_or(Widening{Width::v128, 2});
  const bool takes_roots = subject.instructions_of(isa::Operation::sqrt) != 0;
  return about_arithmetic(
      subject, 1 - 1 / wide.speed_up,
      {"scalar-loop", "The loop works on one number at a time.",
       fmt::format("{} of its FLOPs are scalar, in {} trips an entry; {}-bit vectors do {:.1f} "
                   "times as many on this CPU.",
                   percent_of(arithmetic.flop, subject.dot.flop),
                   format(subject.mean_trips(), Unit::number), isa::name_of(wide.width),
                   wide.speed_up),
       fmt::format("If its iterations are independent, build with -O3 -march=native{} and say so "
                   "with `restrict` or `#pragma omp simd`; a sum needs `reduction` there. gcc's "
                   "-fopt-info-vec-missed and clang's -Rpass-analysis=loop-vectorize name the "
                   "obstacle.",
                   takes_roots ? " -fno-math-errno" : "")});
}

Verdict narrow_vectors(const Subject& subject) {
  const Arithmetic arithmetic = main_arithmetic_of(subject);
  if (arithmetic.width == Width::scalar || !is_arithmetic_loop(subject, arithmetic)) return {};
  const std::optional<Widening> wide = widening_of(subject, arithmetic.width);
  if (!wide || is_part_of_short_vector_loop(subject)) return {};
  const std::string_view bits = isa::name_of(wide->width);
  return about_arithmetic(
      subject, 1 - 1 / wide->speed_up,
      {"narrow-vectors", "The loop uses narrower vectors than this CPU has.",
       fmt::format("{} of its FLOPs are in {}-bit vectors; {}-bit vectors do {:.1f} times as many "
                   "on this CPU.",
                   percent_of(arithmetic.flop, subject.dot.flop), isa::name_of(arithmetic.width),
                   bits, wide->speed_up),
       fmt::format("Build with -march=native -mprefer-vector-width={}.", bits)});
}

Verdict remainder_loop(const Subject& subject) {
  if (!subject.is_innermost() || subject.versions.empty()) return {};
  const auto weight = [](const Subject* version) { return version->dot.instructions; };
  // A long scalar loop beside a vector loop is the compiler's fallback for arrays that overlap.
  const auto is_long = [](const Subject* version) {
    return version->mean_trips() >= most_remainder_trips;
  };
  if (std::ranges::max(subject.versions, {}, weight) != &subject) return {};
  if (std::ranges::any_of(subject.versions, is_long)) return {};
  const Remainder split = remainder_of(subject);
  if (ratio(split.left_over, split.operations) < 0.4) return {};

  Finding finding = about(
      subject, {},
      {"remainder-loop", "Much of the loop's work is left over after its last full vector.",
       fmt::format("{} of its arithmetic runs in the remainder, outside the code for {} lanes.",
                   percent_of(split.left_over, split.operations), split.lanes),
       "Pad the arrays so that the trip count is a multiple of what the vector loop takes in a "
       "turn, make the count a constant, or merge this loop with the one around it."});
  finding.elapsed_ns = subject.outer ? subject.model.elapsed_ns(subject.outer->dot) : 0;
  for (const Subject* version : subject.versions) {
    finding.elapsed_ns += subject.model.elapsed_ns(version->dot);
  }
  finding.gain_ns = static_cast<double>(finding.elapsed_ns) *
                    (1 - ratio(split.operations / split.lanes, split.instructions));
  return finding;
}

Verdict masked_lanes(const Subject& subject) {
  profile::Mix all;
  for (const profile::Mix& mix : subject.mixes) {
    all.masked_lanes += mix.masked_lanes;
    all.active_lanes += mix.active_lanes;
  }
  // Less than a lane for each instruction is a masked tail, or a rare branch.
  const bool is_masked = ratio(all.masked_lanes, subject.dot.instructions) >= 0.25;
  const double use = ratio(all.active_lanes, all.masked_lanes);
  if (!subject.code.is_loop() || !is_masked || use >= 0.5) return {};
  return about(subject, 1 - use,
               {"masked-lanes", "Most vector lanes are masked off.",
                fmt::format("{} of the lanes of its masked instructions were active.",
                            percent_of(all.active_lanes, all.masked_lanes)),
                "Sort or pack the data so that elements which take the same branch lie together, "
                "or split the loop's range where the condition changes."});
}

}  // namespace eaves::views::advising
