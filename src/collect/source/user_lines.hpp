// Code from a library's header means little by its own line. This finds the line of the user's
// that led to it.
#pragma once

#include <cstdint>

#include "profile/profile.hpp"

namespace eaves::collect {

class UserLines {
 public:
  // The profile may still grow.
  explicit UserLines(const profile::Profile& profile) : profile_(profile) {}

  [[nodiscard]] bool is_in_library(profile::Location location);
  [[nodiscard]] bool is_in_library(profile::FunctionId function) {
    return function && is_in_library(profile_.functions[function].location);
  }

  // For code at `location` in `node`: the nearest call above it that is not in a library's source,
  // if the module stays the same on the way. Otherwise, and for the user's own code, `location`.
  [[nodiscard]] profile::Location of(profile::NodeId node, profile::Location location);

 private:
  const profile::Profile& profile_;
  Table<std::uint8_t, profile::File> is_library_;  // for as many files as have been asked about
};

// Moves each loop of a library's header to the user's line, if all its contexts have the same one.
void move_loops_to_user_lines(profile::Profile& profile);

}  // namespace eaves::collect
