// What the user waits for besides the program, so that the summary can account for all of it.
#pragma once

#include <chrono>

#include "views/report.hpp"

namespace eaves::cli {

struct Delays {
  using Clock = std::chrono::steady_clock;

  Clock::time_point start = Clock::now();
  Clock::duration roofs{};
  Clock::duration program{};
  Clock::duration lingering{};  // for processes that outlived the program

  // Puts the time since `start`, and its parts, after the elapsed time of a summary, which with
  // --time-from is that of the survey. Adds nothing where the two hardly differ.
  void add_to(views::Report& summary, std::int64_t elapsed_ns) const;
};

}  // namespace eaves::cli
