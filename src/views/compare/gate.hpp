// Decides whether B is worse than A by more than the user allows: `eaves compare --fail-above`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "views/compare/compare.hpp"

namespace eaves::views {

struct GateLimit {
  std::string metric;  // a key of the view or of the summary
  double percent = 0;
  // In percent of the whole program, the least change for which a row can fail.
  double least_share = 0;
};

// The default is 1%, or less if the limit itself is smaller.
double default_least_share(double limit_percent);

struct Objection {
  enum class Verdict : std::uint8_t { failed, undecided };

  Verdict verdict = Verdict::failed;
  std::string reason;  // holds no text of the user's
  // The fields below are empty if the objection is to a run as a whole.
  GateLimit limit;
  std::string name;
  Both<std::optional<double>> values;
  Unit unit = Unit::none;
  double share = 0;  // of the program, that the change amounts to
};

// Returns the failures first, and within a verdict the largest changes first. This fails for a
// metric that cannot be judged.
std::vector<Objection> judge(const Comparison& comparison, const std::vector<GateLimit>& limits);

}  // namespace eaves::views
