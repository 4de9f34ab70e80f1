// Presents the objections of the gate (gate.hpp) as a table and as messages.
#pragma once

#include <string>
#include <vector>

#include "views/compare/gate.hpp"

namespace eaves::views {

GateReport gate_report(const std::vector<GateLimit>& limits, std::vector<Objection> objections);

// A line for each of the first objections of each verdict, and one that counts the rest.
std::vector<std::string> objection_lines(const std::vector<Objection>& objections);

}  // namespace eaves::views
