#include "collect/source/line_sums.hpp"

#include <algorithm>
#include <tuple>

namespace eaves::collect {

profile::Line& LineSums::of(profile::FunctionId function, profile::Location location,
                            UserCall user) {
  const auto matches = [&](Id<profile::Line> id) {
    const profile::Line& line = lines_[id];
    return line.function == function && line.location == location &&
           line.user_function == user.function && line.user_location == user.location;
  };
  if (!latest_ || !matches(latest_)) {
    const std::uint32_t hash = hash_of(function.index, user.location.line, location.line);
    latest_ = index_.intern(hash, matches, [&] {
      return lines_.add({.function = function,
                         .location = location,
                         .user_function = user.function,
                         .user_location = user.location});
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
    return std::tie(a.location, a.function, a.user_location, a.user_function) <
           std::tie(b.location, b.function, b.user_location, b.user_function);
  });
  return std::move(lines_);
}

}  // namespace eaves::collect
