// The rules of advice. Each decides by counts, which are the same in every run, and uses time only
// to say what its finding is worth. Only at_roof() has to decide by a rate.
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
  std::string_view next_view = "analytics";  // that shows more of it

  CodeId code;
  Location location;
  std::int64_t elapsed_ns = 0;         // that the code in question takes,
  std::optional<double> gain_ns;       // and how much of that might be saved
  std::optional<double> gain_percent;  // of the time in which the program computes
};
using Verdict = std::optional<Finding>;

// Completes `finding` with the subject's place and time. `saved` is a fraction of that time.
Finding about(const Subject& subject, std::optional<double> saved, Finding finding);
// Does the same for a saving in arithmetic, which the roofs may limit.
Finding about_arithmetic(const Subject& subject, double saved, Finding finding);

// vectors.cpp
Verdict scalar_loop(const Subject& subject);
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
Verdict at_roof(const Subject& subject);

// imbalance.cpp
std::vector<Finding> imbalances(const Model& model, const Ownership& ownership);

// Returns the findings that are worth the reader's time, the greatest gain first.
std::vector<Finding> findings_of(const Model& model);

}  // namespace eaves::views::advising
