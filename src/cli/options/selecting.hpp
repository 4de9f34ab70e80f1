// The options that measure only a part of a run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "profile/profile.hpp"

namespace eaves::cli {

struct Selecting {
  bool start_paused = false;
  std::vector<std::string> only;

  Options options();

  // The options that were given, for the next command to carry on.
  [[nodiscard]] std::vector<std::string> arguments() const;

  // Adds the nearest names to the notes about those that --only did not find. In all ranks but the
  // first, takes the figures out of the notes on what is left out, so that those merge into one.
  void edit_notes(profile::Profile& profile, std::uint32_t rank) const;
};

}  // namespace eaves::cli
