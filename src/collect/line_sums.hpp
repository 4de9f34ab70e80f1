// Adds up what each source line of each function did.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::collect {

class LineSums {
 public:
  // Valid until the next call.
  profile::Line& of(profile::FunctionId function, profile::Location location);

  // Those that did anything, by file and line.
  std::vector<profile::Line> take() &&;

 private:
  struct Key {
    profile::FunctionId function;
    profile::Location location;

    bool operator==(const Key&) const = default;
  };

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      return std::size_t{key.function.index} << 20 ^ key.location.line;
    }
  };

  std::unordered_map<Key, std::size_t, Hash> index_;
  std::vector<profile::Line> lines_;
  std::size_t latest_ = 0;
};

// A capture that was cut short can be off by one, even below zero.
template <typename... Sums>
void clamp_to_zero(Sums&... sums) {
  ((sums = sums < 0 ? 0 : sums), ...);
}

}  // namespace eaves::collect
