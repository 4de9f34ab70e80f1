// The options that measure only a part of a run.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace eaves::cli {

struct Selecting {
  bool start_paused = false;
  std::vector<std::string> only;

  Options options();

  // The options that were given, for the next command to carry on.
  [[nodiscard]] std::vector<std::string> arguments() const;
};

}  // namespace eaves::cli
