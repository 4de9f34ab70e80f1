#include "cli/options/event_budget.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"

namespace eaves::cli {

Option event_budget_option(std::string& budget) {
  return {"--event-budget", "SIZE", "Room for each rank's events, such as 200M, or 0 for none",
          &budget};
}

std::uint64_t event_budget_bytes(const std::string& budget) {
  constexpr double mebibyte = 1 << 20;
  constexpr double least_bytes = mebibyte;
  constexpr double most_bytes = 1000 * mebibyte;  // the engine has 1 GiB of addresses for a log
  const std::size_t digits = std::min(budget.find_first_not_of("0123456789."), budget.size());
  const std::optional<double> number = parse_number<double>(budget.substr(0, digits));
  std::string unit;
  for (const unsigned char letter : budget.substr(digits))
    if (letter != ' ') unit += static_cast<char>(std::toupper(letter));
  for (const std::string_view end : {"IB", "B"})
    if (unit.ends_with(end)) unit.resize(unit.size() - end.size());
  const double scale = unit.empty()  ? 1
                       : unit == "K" ? 1024
                       : unit == "M" ? mebibyte
                       : unit == "G" ? 1024 * mebibyte
                                     : -1;
  const double bytes = number.value_or(-1) * scale;
  if (!number || scale < 0 || (bytes != 0 && (bytes < least_bytes || bytes > most_bytes)))
    fail("--event-budget takes a size from 1M to 1000M, or 0 for no events, not '{}'", budget);
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace eaves::cli
