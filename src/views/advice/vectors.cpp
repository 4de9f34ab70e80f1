// Rules on how well a loop fills the CPU's vectors.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.hpp"
#include "views/advice/rules.hpp"
#include "views/dependences/pragmas.hpp"
#include "views/dependences/wording.hpp"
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

// A widened copy tells the gain. A loop that was timed but could not be widened has none.
Verdict with_widening_gain(const Subject& subject, const Widening& wide, Finding finding) {
  if (const std::optional<double> saved = saved_by_widening(subject, wide.width))
    return about(subject, saved, std::move(finding));
  if (subject.account.demands.core_ns() != 0) return {};
  return about(subject, {}, std::move(finding));
}

// Should the result have no roofs, every supported CPU has 128-bit vectors.
Widening widening_of_scalar(const Subject& subject) {
  return widening_of(subject, Width::scalar).value_or(Widening{Width::v128, 2});
}

// Whether the loop is scalar, and worth vectorising for its length.
bool is_long_scalar_loop(const Subject& subject) {
  const LoopVerdict* verdict = subject.verdict;
  if (!subject.is_innermost() || is_part_of_short_vector_loop(subject)) return false;
  if (verdict != nullptr && verdict->watch.iterations != 0)
    return verdict->obstacle != Obstacle::none &&
           subject.mean_trips() * static_cast<double>(verdict->watch.unrolling) >= fewest_trips;
  const Arithmetic arithmetic = main_arithmetic_of(subject);
  return arithmetic.width == Width::scalar && is_arithmetic_loop(subject, arithmetic);
}

// Where the build had the vectoriser off, an alias is not what kept the loop scalar.
bool is_kept_scalar_by_alias(const Subject& subject) {
  const LoopVerdict* verdict = subject.verdict;
  if (verdict == nullptr ||
      (verdict->obstacle != Obstacle::aliasing && verdict->obstacle != Obstacle::run_time_check))
    return false;
  return verdict->limits_lanes || verdict->obstacle == Obstacle::run_time_check ||
         !subject.options.are_recorded() || subject.options.has("-O3");
}

// Such as "Put `#pragma omp simd` before it, and build with -O3 -fopenmp-simd."
std::string simd_suggestion(const Subject& subject, const std::string& pragma) {
  const bool takes_roots = subject.instructions_of(isa::Operation::sqrt) != 0;
  const bool has_openmp = pragma.empty() || subject.options.has("-fopenmp");
  const std::string options =
      subject.missing_options({"-O3", "-march=native", has_openmp ? "" : "-fopenmp-simd",
                               takes_roots ? "-fno-math-errno" : ""});
  if (pragma.empty()) return options.empty() ? "" : fmt::format("Build with {}.", options);
  return fmt::format("Put `{}` before it{}{}.", pragma, options.empty() ? "" : ", and build with ",
                     options);
}

std::string sentences(std::initializer_list<std::string> parts) {
  std::vector<std::string> all = parts;
  std::erase(all, "");
  return join(all, " ");
}

std::string watching_sentence(const LoopVerdict& verdict) {
  if (verdict.independence == Independence::independent)
    return fmt::format("No iteration depended on another: {}.", describe_watching(verdict));
  return fmt::format("What binds its iterations most is a {}: {}.",
                     describe(verdict.dependences.front()), describe_watching(verdict));
}

constexpr const char* compiler_reports =
    "gcc's -fopt-info-vec-missed and clang's -Rpass-analysis=loop-vectorize say what the compiler "
    "objects to.";

}  // namespace

Verdict scalar_loop(const Subject& subject) {
  if (!is_long_scalar_loop(subject) || is_kept_scalar_by_alias(subject)) return {};
  Finding finding{
      .rule = "scalar-loop", .finding = "The loop is not vectorised.", .next_view = "dependencies"};
  const LoopVerdict* verdict = subject.verdict;
  if (verdict == nullptr || !verdict->safe_lanes) {
    if (verdict == nullptr) finding.next_view = "analytics";
    finding.evidence = sentences(
        {"Whether it may be is unknown.", verdict != nullptr ? describe_doubt(*verdict) : ""});
    finding.suggestion =
        sentences({"`eaves run --access=exact` shows whether its iterations are independent.",
                   compiler_reports});
    return subject.dot.flop != 0 ? about(subject, {}, std::move(finding)) : Verdict();
  }
  const auto is_irregular = [](const SourceDependence& each) {
    return !each.is_regular && each.role != dependence::Role::reduction;
  };
  if (verdict->obstacle == Obstacle::call || verdict->obstacle == Obstacle::early_exit ||
      *verdict->safe_lanes < 2 || std::ranges::any_of(verdict->dependences, is_irregular))
    return {};

  const std::string pragma = simd_pragma(subject.model, *verdict);
  const bool reduces = verdict->independence == Independence::reduction;
  const bool names_options = verdict->obstacle == Obstacle::aliasing;
  finding.evidence = sentences(
      {watching_sentence(*verdict), names_options ? "The build's options leave the vectoriser off."
                                                  : describe_obstacle(*verdict)});
  finding.suggestion = sentences(
      {simd_suggestion(subject, pragma),
       pragma.empty() && reduces
           ? "Accumulate in a local variable, and name that in a `reduction` clause of `omp simd`."
           : "",
       verdict->obstacle == Obstacle::reduction ? "Results may change in their last digits." : "",
       pragma.empty() && !reduces ? compiler_reports : ""});
  // Vectors that have to wait for a recent store gain much less than a copy without that wait.
  constexpr std::int64_t least_free_distance = 64;
  if (verdict->limits_lanes && *verdict->safe_lanes < least_free_distance)
    return about(subject, {}, std::move(finding));
  return with_widening_gain(subject, widening_of_scalar(subject), std::move(finding));
}

Verdict aliasing(const Subject& subject) {
  if (!is_long_scalar_loop(subject) || !is_kept_scalar_by_alias(subject) ||
      !subject.verdict->safe_lanes)
    return {};
  const LoopVerdict& verdict = *subject.verdict;
  Finding finding{
      .rule = "aliasing",
      .finding = "The loop is not vectorised, because its stores might change what it reads.",
      .evidence = sentences({watching_sentence(verdict), describe_obstacle(verdict)}),
      .next_view = "dependencies"};
  if (verdict.limits_lanes) {
    const SourceDependence& reread = verdict.dependences.front();
    finding.suggestion = sentences(
        {fmt::format(
             "The element is {}. If that store leaves its value as it was, read it into a local "
             "variable before the loop; otherwise split the loop at that iteration.",
             describe_ends(subject.model, reread)),
         simd_suggestion(subject, "")});
  } else {
    const std::string pragma = simd_pragma(subject.model, verdict);
    finding.suggestion =
        sentences({"Copy what the loop reads through pointers but never changes, such as its "
                   "bound, into local "
                   "variables. If the arrays never overlap, say so with `restrict`.",
                   simd_suggestion(subject, pragma)});
  }
  return with_widening_gain(subject, widening_of_scalar(subject), std::move(finding));
}

Verdict narrow_vectors(const Subject& subject) {
  const Arithmetic arithmetic = main_arithmetic_of(subject);
  if (arithmetic.width == Width::scalar || !is_arithmetic_loop(subject, arithmetic)) return {};
  const std::optional<Widening> wide = widening_of(subject, arithmetic.width);
  if (!wide || is_part_of_short_vector_loop(subject)) return {};
  const LoopVerdict* verdict = subject.verdict;
  if (verdict != nullptr && verdict->watch.iterations != 0 &&
      (verdict->limits_lanes || !verdict->is_vectorised()))
    return {};
  const std::string widest = fmt::format("-mprefer-vector-width={}", isa::name_of(wide->width));
  const std::string options = subject.missing_options({"-march=native", widest});
  if (options.empty()) return {};
  const std::string_view bits = isa::name_of(wide->width);
  return with_widening_gain(
      subject, *wide,
      {"narrow-vectors", "The loop uses narrower vectors than this CPU has.",
       fmt::format("{} of its FLOPs are in {}-bit vectors; {}-bit vectors do {:.1f} times as many "
                   "on this CPU.",
                   percent_of(arithmetic.flop, subject.dot.flop), isa::name_of(arithmetic.width),
                   bits, wide->speed_up),
       fmt::format("Build with {}.", options)});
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
