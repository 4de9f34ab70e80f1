// --event-budget, which says how much room the events of a rank may take.
#pragma once

#include <cstdint>
#include <string>

#include "cli/command.hpp"

namespace eaves::cli {

inline constexpr const char* usual_event_budget = "32M";

Option event_budget_option(std::string& budget);

// Fails unless `budget` is 0 or a size within the limits.
std::uint64_t event_budget_bytes(const std::string& budget);

}  // namespace eaves::cli
