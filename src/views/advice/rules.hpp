// The rules of advice. Each looks for a cause in a subject's counts and account, and says what
// removing it would save once the next limit takes over. A finding that saves little is dropped.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "views/advice/subject.hpp"

namespace eaves::views::advising {

struct Finding {
  std::string_view rule;
  std::string finding;  // each of these three is one or more sentences
  std::string evidence;
  std::string suggestion;
  bool of_module = false;         // one change to the build mends all of these in a module
  bool advises_stopping = false;  // nothing is left to gain
  bool takes_more_cores = false;  // it saves no CPU time, and so comes after those that do
  std::string_view next_view = "analytics";  // that shows more of it

  CodeId code;
  Location location;
  std::int64_t elapsed_ns = 0;         // that the code in question takes,
  std::optional<double> gain_ns;       // and how much of that might be saved
  std::optional<double> gain_percent;  // of the time in which the program computes
};
using Verdict = std::optional<Finding>;

// A finding has to save this share of its own code's time. Less is within the error of a gain.
inline constexpr double least_own_gain = 0.1;

// Completes `finding` with the subject's place and time. `saved` is a fraction of that time.
Finding about(const Subject& subject, std::optional<double> saved, Finding finding);
// Moves a finding to the line that runs most of the instructions that it is about.
Finding at_busiest_line(const Subject& subject, analysis::Predicate matches, Finding finding);

// core.cpp. The shares of a subject's time that are saved are unknown if no copy of it was timed.
std::optional<double> saved_as(const Subject& subject, profile::Experiment::Variant variant);
std::optional<double> saved_by_widening(const Subject& subject, isa::Width to);
// Like about(), for a finding that saves a fraction of the core's work alone.
Finding about_arithmetic(const Subject& subject, double saved, Finding finding);
Verdict dependency_chain(const Subject& subject);
// These two are for a subject that has no other finding.
Verdict at_roof(const Subject& subject);
Verdict unknown_cause(const Subject& subject);

// vectors.cpp
Verdict scalar_loop(const Subject& subject);
Verdict aliasing(const Subject& subject);
Verdict narrow_vectors(const Subject& subject);
Verdict remainder_loop(const Subject& subject);
Verdict masked_lanes(const Subject& subject);

// instructions.cpp
Verdict no_fma(const Subject& subject);
Verdict division(const Subject& subject);
Verdict conversion(const Subject& subject);
Verdict math_calls(const Subject& subject);
Verdict spills(const Subject& subject);
Verdict unoptimised(const Subject& subject);
Verdict no_debug_info(const Subject& subject);

// memory.cpp
Verdict constant_stride(const Subject& subject);
Verdict gather(const Subject& subject);

// stalls.cpp
// Whether mending a stall saves enough of the row's time, and that time rests on enough samples.
bool is_worth_advice(const Subject& subject, double saved);
// Like about(), at the line of the subject's main source of that kind. A small saving gives
// nothing.
Verdict about_stall(const Subject& subject, double saved, profile::StallSource::Kind kind,
                    Finding finding);
Verdict false_sharing(const Subject& subject);
Verdict branches(const Subject& subject);
Verdict memory_latency(const Subject& subject);
Verdict set_conflicts(const Subject& subject);
// One change mends the faults of all rows, so this gives one finding for the program.
Verdict page_faults(const Model& model, const Subjects& subjects);

// parallelise.cpp
std::vector<Finding> parallel_loops(const Model& model, const Ownership& ownership,
                                    const Verdicts& verdicts, const Subjects& subjects);

// system_calls.cpp
Verdict system_calls(const Subject& subject, const Ownership& ownership);

// imbalance.cpp
std::vector<Finding> imbalances(const Model& model, const Ownership& ownership);

// waiting.cpp. The findings have those of imbalances() already.
void add_waiting(const Model& model, const Ownership& ownership, std::vector<Finding>& findings);

// Returns the findings that are worth the reader's time, the greatest gain first.
std::vector<Finding> findings_of(const Model& model);

}  // namespace eaves::views::advising
