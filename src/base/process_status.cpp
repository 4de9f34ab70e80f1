#include "base/process_status.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace eaves {

std::optional<ProcessStatus> ProcessStatus::of(pid_t pid) {
  // The name, which is field 2 in proc(5), may hold spaces and parentheses.
  const std::string line = file_text(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = line.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> after_name = split(line.substr(name_end + 2), ' ');
  const auto field = [&](std::size_t number) {
    return number - 3 < after_name.size() ? after_name[number - 3] : "";
  };
  return ProcessStatus{.is_zombie = field(3) == "Z" || field(3) == "X",
                       .parent = parse_number<pid_t>(field(4)).value_or(0),
                       .threads = parse_number<std::int64_t>(field(20)).value_or(0),
                       .start_ticks = parse_number<std::uint64_t>(field(22)).value_or(0)};
}

}  // namespace eaves
