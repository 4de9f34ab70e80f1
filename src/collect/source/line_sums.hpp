// Adds up what each source line of each function did.
#pragma once

#include <cstdint>
#include <vector>

#include "base/index.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

// Where the user's function calls a library's.
struct UserCall {
  profile::FunctionId function;
  profile::Location location;
};

class LineSums {
 public:
  // Valid until the next call. `user` is for code that was inlined from a library's header.
  profile::Line& of(profile::FunctionId function, profile::Location location, UserCall user = {});

  // The lines that have any work, ordered by file and line.
  std::vector<profile::Line> take() &&;

 private:
  Index<profile::Line> index_;
  Table<profile::Line> lines_;
  Id<profile::Line> latest_;
};

// A capture that was cut short can be off by one, even below zero.
template <typename... Sums>
void clamp_to_zero(Sums&... sums) {
  ((sums = sums < 0 ? 0 : sums), ...);
}

}  // namespace eaves::collect
