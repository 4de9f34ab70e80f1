#include "collect/line_sums.hpp"

#include <algorithm>
#include <tuple>

namespace eaves::collect {

profile::Line& LineSums::of(profile::FunctionId function, profile::Location location) {
  const auto matches = [&](Id<profile::Line> id) {
    return lines_[id].function == function && lines_[id].location == location;
  };
  if (!latest_ || !matches(latest_)) {
    latest_ =
        index_.intern(hash_of(function.index, location.file.index, location.line), matches, [&] {
          return lines_.add({function, location});
        });
  }
  return lines_[latest_];
}

std::vector<profile::Line> LineSums::take() && {
  for (profile::Line& line : lines_) {
    clamp_to_zero(line.instructions, line.flop, line.advisor_flop, line.bytes);
  }
  std::erase_if(
      lines_, [](const profile::Line& line) { return line.instructions == 0 && line.cpu_ns == 0; });
  std::ranges::sort(lines_, [](const profile::Line& a, const profile::Line& b) {
    return std::tie(a.location, a.function) < std::tie(b.location, b.function);
  });
  return std::move(lines_);
}

}  // namespace eaves::collect
