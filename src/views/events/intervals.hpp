// How the intervals of a timeline are named, in text and on the page.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "views/events/events.hpp"

namespace eaves::views {

// By trace::Interval::State.
inline constexpr std::array<std::string_view, 4> state_names{"running", "blocked", "running",
                                                             "waiting"};

// A worker that is idle, or that spins where no event says so, is in no call of the program's.
std::string interval_name(const Model& model, const trace::LaneInterval& interval);
std::string_view state_of(const Model& model, const trace::LaneInterval& interval);

}  // namespace eaves::views
